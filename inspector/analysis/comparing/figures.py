"""What tokens cost in money, which a comparison adds to the measures of an audit."""

from inspector.analysis.auditing.measures import MEASURES, Measure

COST_FORMAT = ",.6f"


def cost_of(tokens: int, price: float) -> float:
    """Return what tokens cost at a price for a million of them."""
    return tokens * price / 1_000_000


def measures_at(price: float | None) -> tuple[Measure, ...]:
    """Return the measures, with the cost among them if there is a price."""
    if price is None:
        return MEASURES
    cost = Measure(
        key="cost",
        title="Cost",
        meaning="What the tokens cost at the price that is given",
        unit=f"cost at {price:,.10g} per million tokens",
        format=COST_FORMAT,
        value=lambda row, _: cost_of(row.tokens, price),
    )
    return (*MEASURES, cost)
