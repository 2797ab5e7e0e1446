"""Vocabulary size against sequence length, for the tokenizers and the baselines."""

from inspector.analysis.comparing.trade_off import Cost
from inspector.analysis.table_files import records_file
from inspector.display import harmless
from inspector.errors import InspectorError
from inspector.gui import dialogs
from inspector.gui.controls import basics, forms
from inspector.gui.controls.table import Column, Table
from inspector.gui.pages.compare.tokenizer_list import TokenizerList
from inspector.gui.pages.compare.view import View
from inspector.gui.session import Session
from inspector.library import baselines

_INTRO = (
    "A larger vocabulary V takes a larger embedding table, V × d. A smaller one makes the text a longer sequence T, "
    "and attention compares every token with every other: T². The word and character baselines know only this text, "
    "so for a whole language their V would be far larger."
)


class TradeOffView(View):
    """The tab with a table of what each tokenizer costs a model, in parameters and in attention."""

    def __init__(self, session: Session, tokenizer_list: TokenizerList) -> None:
        super().__init__(session, tokenizer_list)
        self.costs: list[Cost] = []
        columns = [
            Column(
                "Tokenizer",
                lambda row: harmless(self.costs[row].name),
                220,
                tip="A tokenizer, or a baseline that splits into words, characters or bytes",
            ),
            Column(
                "Vocabulary V",
                lambda row: f"{self.costs[row].vocabulary:,}",
                120,
                tip="How many different tokens it has",
                number=True,
            ),
            Column(
                "Parameters V × d",
                self._parameters,
                150,
                tip="The size of a model's embedding table: one row of width d for each token",
                number=True,
            ),
            Column(
                "Tokens T",
                lambda row: f"{self.costs[row].length:,}",
                110,
                tip="How many tokens it makes of the text",
                number=True,
            ),
            Column(
                "Lost",
                lambda row: f"{self.costs[row].lost_share:.2%}",
                84,
                tip="The share of characters that become the unknown token or are dropped. A loss makes T look small.",
                number=True,
                value=lambda row: self.costs[row].lost_share,
            ),
            Column(
                "Attention T²",
                lambda row: f"{self.costs[row].length ** 2:,}",
                150,
                tip="The pairs of tokens that attention compares",
                number=True,
            ),
            Column(
                "T² to the first",
                self._relative_attention,
                120,
                tip="Its cost in attention, as a multiple of the first tokenizer's",
                number=True,
            ),
        ]
        self.table = Table(session, "Costs", columns)
        self.table.inputs = lambda: self.tokenizer_list.files
        self.width_box = forms.Number(4096, (1, 1_000_000), self.table.cells_changed)
        self.width_box.setAccessibleName("Model width d")
        self.save = basics.tool_button("Export…", self._save, "link")
        basics.column(
            self,
            basics.label(_INTRO, "muted", wrap=True),
            basics.row(basics.label("Model width d"), self.width_box, None, self.save),
            self.table,
        )
        session.document.encoding_changed.connect(self.outdate)

    def _parameters(self, row: int) -> str:
        return f"{self.costs[row].vocabulary * self.width_box.value():,}"

    def _relative_attention(self, row: int) -> str:
        relative_length = self.costs[row].length / max(self.costs[0].length, 1)
        return f"{relative_length**2:.2f}×"

    def clear_result(self) -> None:
        message = "Counting…" if self.session.document.text else "Type or paste some text on the Text tab."
        self.table.show_rows(range(0), message)
        self.save.setEnabled(False)

    def start_work(self) -> None:
        document = self.session.document
        if document.text:
            checkpoints = self.tokenizer_list.checkpoints
            work = baselines.beside(checkpoints, document.text, parse_special=document.parse_special)
            self.jobs.start(work, self._show)

    def show_error(self, error: InspectorError) -> None:
        self.table.show_rows(range(0), harmless(str(error)), failed=True)

    def _show(self, costs: list[Cost]) -> None:
        self.costs = costs
        self.table.show_rows(range(len(costs)))
        self.save.setEnabled(True)

    def _save(self) -> None:
        records = [cost.record(self.width_box.value()) for cost in self.costs]
        if path := dialogs.choose_target(self, "Export the table as .csv, .md or .tex", "trade-off.csv"):
            self.session.write(
                {path: records_file(records, path)},
                f"Exported the table to {path}.",
                inputs=self.tokenizer_list.files,
            )
