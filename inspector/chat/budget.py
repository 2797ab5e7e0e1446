"""How a prompt fits a context window, and which of the oldest turns would have to go."""

from dataclasses import dataclass

from inspector.chat.prompt import SYSTEM_ROLES, Prompt


@dataclass(frozen=True)
class Budget:
    """How a context window is spent, and what dropping the oldest turns would save."""

    window: int
    parts: dict[str, int]  # tokens by what they are for
    dropped: list[int]  # the messages that would have to go, counted from 0
    freed: int  # the tokens that those take

    @property
    def spare(self) -> int:
        """Negative if the whole conversation is over the budget."""
        return self.window - sum(self.parts.values())

    def describe(self) -> str:
        if self.spare >= 0:
            return f"It fits, with {self.spare:,} tokens to spare."
        over = f"It is {-self.spare:,} tokens over."
        if self.freed + self.spare >= 0:
            first, last = self.dropped[0] + 1, self.dropped[-1] + 1
            numbers = f"message {first}" if first == last else f"messages {first}–{last}"
            return f"{over} Dropping {numbers} frees {self.freed:,} and makes it fit."
        return (
            f"{over} Dropping every older turn is not enough: shorten the system message, "
            "the tools or the last turn."
        )


def _with_tools(parts: dict[str, int], cost: int) -> dict[str, int]:
    """Move the tools' tokens to a part of their own.

    Templates write the tools into the system message, or else before the last message.
    """
    holder = "system" if parts["system"] >= cost else max(("history", "last message"), key=parts.__getitem__)
    cost = min(cost, parts[holder])
    return {"tools": cost, **parts, holder: parts[holder] - cost}


def _oldest_to_drop(roles: list[str], sizes: list[int], excess: int) -> list[int]:
    """Turns go in whole exchanges, from a user's message up to the next, so that the roles still alternate."""
    last_exchange = max((index for index, role in enumerate(roles) if role == "user"), default=0)
    dropped: list[int] = []
    for index, role in enumerate(roles[:last_exchange]):
        if role in SYSTEM_ROLES:
            continue
        if excess <= 0 and (role == "user" or not dropped):
            break
        dropped.append(index)
        excess -= sizes[index]
    return dropped


def budget_of(prompt: Prompt, window: int, reply: int) -> Budget:
    """Fit a prompt into a window of so many tokens, of which `reply` are kept free."""
    roles = [message["role"] for message in prompt.conversation.messages]
    sizes = [content + overhead for content, overhead in prompt.counts]
    if sizes:
        # What the template puts in front is counted with the first message, but stays if that is dropped.
        sizes[0] -= prompt.preamble
    system = prompt.preamble + sum(size for index, size in enumerate(sizes) if roles[index] in SYSTEM_ROLES)
    history = sum(size for index, size in enumerate(sizes[:-1]) if roles[index] not in SYSTEM_ROLES)
    parts = {
        "system": system,
        "history": history,
        "last message": len(prompt.encoding) - system - history,
        "reply": reply,
    }
    if prompt.conversation.tools:
        parts = _with_tools(parts, prompt.cost_of_tools)
    dropped = _oldest_to_drop(roles, sizes, excess=sum(parts.values()) - window)
    return Budget(window, parts, dropped, freed=sum(sizes[index] for index in dropped))
