"""The page while it has no table: what is in the way, and the next step."""

from functools import partial
from pathlib import Path

from inspector.errors import InspectorError
from inspector.gui.controls import basics, forms
from inspector.gui.controls.prompt import Prompt
from inspector.gui.jobs import Jobs
from inspector.gui.model_weights import NotFetched
from inspector.gui.session import Session
from inspector.library import hub_weights, names_or_paths
from inspector.library.hub_weights import Fetch
from inspector.library.remotes import Remote
from inspector.processes import in_process
from inspector.progress import Work
from inspector.weights.tables import UnknownLayout
from inspector.weights.weight_files import NoWeights

_EXAMPLE = "GPT-2"
_PURPOSE = (
    "A token's ID is the number of a row in the model's embedding table. With the weights, this page shows that "
    "row, the tokens nearest to it, a map of the whole vocabulary, and the tokens that the model seems never to "
    "have learned.\n\nOpen a model's folder with safetensors, a GGUF or a hub ID, or try GPT-2."
)
_ONLY_TABLES = "Only the tables are fetched. They are kept, and a download can be resumed."


def _plan(remote: Remote, token_count: int, tensor: str | None) -> Work[Fetch]:
    # A stalled connection cannot be interrupted, but a process can be ended.
    fetch = yield from in_process(hub_weights.plan_fetch, remote, token_count, tensor)
    _ = fetch.size  # An unknown type is refused here, and not when the size is shown.
    return fetch


class Gate(basics.Panel):
    """A prompt for each thing that can stand between a tokenizer and its table."""

    def __init__(self, session: Session) -> None:
        super().__init__("Embeddings")
        self._session = session
        self._weights = session.weights
        self._remote: Remote | None = None  # once it has been looked up
        self._fetch: Fetch | None = None
        self._hub_problem: InspectorError | None = None
        self.fetching = Jobs(self)
        self.tensors = forms.Choice({}, tuple)
        self.tensors.setAccessibleName("Input table")
        self.tensors.setToolTip("The tensors that could have a row for each token, the tallest first")
        self.prompt = Prompt(self._weights.loading, self.fetching, icon="embeddings", field=self.tensors)
        self.body.addWidget(self.prompt, 1)
        self.fetching.failed.connect(self._fail)
        self.fetching.busy_changed.connect(self.refresh)
        self._hub_name = ""
        session.tokenizer_changed.connect(self._follow_tokenizer)
        self._follow_tokenizer()

    def _follow_tokenizer(self) -> None:
        """A download goes on through an edit, and ends when another model is opened."""
        hub_name = self._session.checkpoint.hub_name if self._session.checkpoint else ""
        if hub_name != self._hub_name:
            self._hub_name = hub_name
            self._forget_hub()
            self.fetching.cancel()

    def _forget_hub(self) -> None:
        self._remote = None
        self._fetch = None
        self._hub_problem = None

    def refresh(self) -> None:
        name = self._session.tokenizer_name
        problem = self._hub_problem or self._weights.problem
        is_unknown = isinstance(problem, UnknownLayout) and bool(problem.candidates)
        self.tensors.setVisible(is_unknown and not self.fetching.busy)
        # Tab would skip whatever comes before the proxy.
        self.prompt.setFocusProxy(self.prompt.button if self.tensors.isHidden() else self.tensors)
        is_fetching = self.fetching.busy and self._fetch is not None
        self._session.activity_changed.emit("embeddings", "Downloading the tables" if is_fetching else "")
        if self._session.opened is None:
            self.prompt.show_work("Opening a tokenizer", "", self._session.opening.cancel)
        elif self.fetching.busy:
            title = (
                f"Fetching the tables of {name}" if is_fetching else f"Asking how large {name}'s tables are"
            )
            self.prompt.show_work(title, _ONLY_TABLES if is_fetching else "", self.fetching.cancel)
        elif self._weights.loading.busy:
            self.prompt.show_work(f"Reading the table of {name}", "", self._weights.cancel)
        elif self._fetch:
            self._offer_fetch(self._fetch)
        elif problem:
            self._explain(problem)
        else:
            self.prompt.offer("The table has not been read", "", "Read the table", self._weights.load)

    def _offer_fetch(self, fetch: Fetch) -> None:
        self.prompt.offer(
            f"The weights of {fetch.remote.name} are on the hub",
            f"{fetch.describe()}\n\n{_ONLY_TABLES}",
            "Resume the download" if fetch.fetched else "Download the tables",
            partial(self._download, fetch),
            self._hub_problem,
        )

    def _explain(self, problem: InspectorError) -> None:
        checkpoint = self._session.checkpoint
        if isinstance(problem, NotFetched):
            title = f"The weights of {problem.remote.name} are on the hub"
            look_up = partial(self._look_up, problem.remote)
            self.prompt.offer(title, "Only the tables are needed.", "See how large they are", look_up)
            if self._remote is None and self.isVisible():
                look_up()
        elif isinstance(problem, NoWeights):
            title = f"{self._session.tokenizer_name} has no weights to show"
            try_example = partial(self._session.open_tokenizer, _EXAMPLE)
            reason = problem if self._weights.may_exist else None
            self.prompt.offer(title, _PURPOSE, f"Open {_EXAMPLE}", try_example, reason)
        elif isinstance(problem, UnknownLayout) and problem.candidates:
            self.tensors.offer({name: name for name in problem.candidates}, self.tensors.value)
            text = "No tensor has a name that is known for one. Pick the one that has a row for each token."
            self.prompt.offer("Which tensor is the input table?", text, "Use this tensor", self._use_tensor)
        elif self._remote:
            again = partial(self._look_up, self._remote)
            self.prompt.offer("The tables cannot be fetched", "", "Try again", again, problem)
        elif (
            checkpoint and checkpoint.fetched_tables and (remote := names_or_paths.remote_for(self._hub_name))
        ):
            again = partial(self._look_up, remote)
            self.prompt.offer("The fetched tables cannot be read", "", "Fetch them again", again, problem)
        elif self._weights.tensor:
            start_over = partial(self._weights.pick, None)
            self.prompt.offer("The table cannot be read", "", "Pick another tensor", start_over, problem)
        else:
            self.prompt.offer("The table cannot be read", "", "Try again", self._weights.load, problem)

    def _use_tensor(self) -> None:
        if self._remote:
            self._weights.tensor = self.tensors.value
            self._look_up(self._remote)
        else:
            self._weights.pick(self.tensors.value)

    def _look_up(self, remote: Remote) -> None:
        def take(fetch: Fetch) -> None:
            self._fetch = fetch

        if definition := self._session.definition:
            self._remote = remote
            self._hub_problem = None
            self.fetching.start(_plan(remote, definition.next_id, self._weights.tensor), take)

    def _download(self, fetch: Fetch) -> None:
        def use(path: Path) -> None:
            self._forget_hub()
            self._session.use_fetched_tables(path)
            self._weights.load()

        self._hub_problem = None
        self.fetching.start(in_process(hub_weights.fetch_tables, fetch), use)

    def _fail(self, error: InspectorError) -> None:
        self._hub_problem = error
