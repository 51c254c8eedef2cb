"""The bar that a long read shows on standard error."""

from collections.abc import Iterable

from rich.console import Console, RenderableType
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from shim.logs.files import Log


class ReadingBar(Progress):
    """It asks the files how far they are at each refresh, so that the reading loop pays nothing."""

    def __init__(self, logs: list[Log]) -> None:
        self._logs = logs
        columns = "Reading", BarColumn(), DownloadColumn(), TimeRemainingColumn()
        super().__init__(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self.add_task("", total=sum(log.size for log in logs))

    def get_renderables(self) -> Iterable[RenderableType]:
        for task in self.task_ids:
            self.update(task, completed=sum(log.bytes_read for log in self._logs))
        return super().get_renderables()
