"""What the daemon or a command asks the engine to do."""

from typing import TYPE_CHECKING, NamedTuple

from facetagd.config.schema import Config

if TYPE_CHECKING:
    from facetagd.media.watch import Hint


class Order(NamedTuple):
    """What the engine is asked to do. Every order also makes it look for a request from `scan`."""

    config: Config
    hints: "frozenset[Hint]" = frozenset()
    rescan: bool = False
    recluster: bool = False
    reconsider: bool = False  # there may be new decisions, which should not wait for a backlog

    def followed_by(self, later: "Order") -> "Order":
        """One order that does the work of both, under the later one's config."""
        return Order(
            later.config,
            self.hints | later.hints,
            rescan=self.rescan or later.rescan,
            recluster=self.recluster or later.recluster,
            reconsider=self.reconsider or later.reconsider,
        )
