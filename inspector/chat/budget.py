"""How a prompt fits a context window, and which of the oldest turns would have to go."""

from dataclasses import dataclass

from inspector.chat.prompt import SYSTEM_ROLES, Prompt


@dataclass(frozen=True)
class Budget:
    window: int
    parts: dict[str, int]  # tokens by what they are for
    dropped: list[int]  # messages
    freed: int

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
    """Templates write the tools into the system message, or else before the last message."""
    holder = "system" if parts["system"] >= cost else max(("history", "last message"), key=parts.__getitem__)
    cost = min(cost, parts[holder])
    return {"tools": cost} | parts | {holder: parts[holder] - cost}


def budget_of(prompt: Prompt, window: int, reply: int) -> Budget:
    """Turns go in whole exchanges, from a user's message up to the next, so that the roles still alternate."""
    roles, sizes = (
        [message["role"] for message in prompt.conversation.messages],
        [sum(pair) for pair in prompt.counts],
    )
    system = {index for index, role in enumerate(roles) if role in SYSTEM_ROLES}
    # With no system message, the first turn's overhead holds what the template puts in front, which always stays.
    preamble = prompt.preamble
    sizes[:1] = [size - preamble for size in sizes[:1]]
    parts = {"system": preamble + sum(sizes[index] for index in system)}
    parts["history"] = sum(size for index, size in enumerate(sizes[:-1]) if index not in system)
    parts |= {"last message": len(prompt.encoding) - sum(parts.values()), "reply": reply}
    if prompt.conversation.tools:
        parts = _with_tools(parts, prompt.cost_of_tools)
    last_exchange = max((index for index, role in enumerate(roles) if role == "user"), default=0)
    dropped, freed, over = list[int](), 0, sum(parts.values()) - window
    for index in (index for index in range(last_exchange) if index not in system):
        if freed >= over and (roles[index] == "user" or not dropped):
            break
        dropped.append(index)
        freed += sizes[index]
    return Budget(window, parts, dropped, freed)
