"""The model packs that can be chosen, as `models` lists them."""

from collections.abc import Iterator
from typing import Any

from facetagd.config.schema import Config
from facetagd.domain.pack import pack_names
from facetagd.store import database, namespaces


def lines(config: Config) -> Iterator[dict[str, Any]]:
    analysed = namespaces.sizes(database.connect(config.state_dir)) if database.exists(config.state_dir) else {}
    for source in dict.fromkeys([*pack_names(), config.models.pack]):
        pack = config.models.load(source)
        parts = pack.detector, pack.embedder
        yield {
            "name": pack.name,
            "in_use": source == config.models.pack,
            "downloaded": all((config.models_dir / model.file).exists() for model in parts),
            "calibrated": pack.calibrated,
            "pictures": analysed.get(pack.namespace, 0),
            "licence": ", ".join(dict.fromkeys(model.licence for model in parts)),
        }
