"""Token colours, shared by the window and the HTML export.

Cool and warm take turns, so that neighbours differ along the blue–yellow axis that the common kinds
of colour blindness keep, and in lightness for the rest.
"""

LIGHT_TOKENS = ("#c2dbff", "#ffe3a8", "#d6c8fa", "#d5f0b5", "#aee0ec", "#ffcfc2")
# A dull yellow or orange reads as brown on a dark ground, so those are as vivid as light text on them allows.
DARK_TOKENS = ("#27509a", "#7d6c00", "#553c9e", "#38691f", "#0b506e", "#93395a")
