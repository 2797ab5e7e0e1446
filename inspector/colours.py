"""Token colours, shared by the window and the HTML export.

Cool and warm take turns, so that neighbours differ along the blue–yellow axis that the common kinds
of colour blindness keep, and in lightness for the rest.
"""

LIGHT_TOKENS = ("#c2dbff", "#ffe3a8", "#d6c8fa", "#d5f0b5", "#aee0ec", "#ffcfc2")
DARK_TOKENS = ("#27497f", "#6b5119", "#4c3883", "#3b5c23", "#124d63", "#7a3b33")
