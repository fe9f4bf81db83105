"""A manifest or config that lacks the tuning keys gets the default pack's, and one that has them is obeyed."""

import json

import pytest

from facetagd.config.load import parse
from facetagd.domain.label_state import LabelState
from facetagd.domain.pack import read_manifest
from facetagd.errors import UsageError
from made_up_faces import AXES, faces_like, outcomes, population, states

# All the thresholds that version 0.2.0 knew
MAIN = {"alike": 0.42, "group": 0.52, "look": 0.3, "match": 0.35, "keep": 0.32, "margin": 0.07, "same_shot": 0.75}
THRESHOLDS = "[thresholds]\n" + "".join(f"{key} = {value}\n" for key, value in MAIN.items())
FACES, ANN = population(faces_like(AXES[0], 8)), LabelState({0: "Ann"})


def own_pack(folder, text):
    (folder / "mine.toml").write_text(text)
    return read_manifest(str(folder / "mine.toml"))


def test_a_manifest_without_tuning_gives_the_default_packs_results(tmp_path, pack):
    old = own_pack(tmp_path, THRESHOLDS)
    assert old.calibrated and old.thresholds == pack.thresholds
    assert outcomes(old, FACES, ANN) == outcomes(pack, FACES, ANN)
    bare = own_pack(tmp_path, "")
    assert not bare.calibrated and bare.thresholds == pack.thresholds


def test_one_tuning_key_is_obeyed_and_the_others_are_inherited(tmp_path, pack):
    strict = own_pack(tmp_path, THRESHOLDS + "[thresholds.tuning]\nmatch_to_group = 0.9")
    assert strict.thresholds.tuning == pack.thresholds.tuning.model_copy(update={"match_to_group": 0.9})
    assert states(pack, FACES, ANN)[1:] == ["matched"] * 7
    assert states(strict, FACES, ANN)[1:] == ["suggested"] * 7


def test_tuning_counts_as_a_change_of_settings_but_not_of_namespace_or_json(tmp_path):
    plain, tuned = (own_pack(tmp_path, THRESHOLDS + more) for more in ("", "tuning = {near_copy = 0.9}"))
    assert repr(tuned.thresholds) != repr(plain.thresholds)
    assert tuned.namespace == plain.namespace
    assert json.loads(tuned.thresholds.model_dump_json()) == MAIN


@pytest.mark.parametrize("tuning", ["3", "{near_cpoy = 0.9}", "{whitening_damping = 0}", "{base_offset = nan}"])
def test_wrong_tuning_is_refused(tmp_path, tuning):
    with pytest.raises(ValueError, match=r"thresholds\.tuning"):
        own_pack(tmp_path, f"{THRESHOLDS}tuning = {tuning}")


def test_the_configs_thresholds_keep_the_packs_tuning_and_cannot_set_it(tmp_path):
    tuning = own_pack(tmp_path, THRESHOLDS + "tuning = {near_copy = 0.9}").thresholds.tuning

    def load(thresholds):
        config = {"folders": "p", "models": {"pack": "mine.toml", "thresholds": {"mine": thresholds}}}
        return parse(json.dumps(config).encode(), tmp_path / "config.yaml").models.load().thresholds

    found = load(MAIN | {"match": 0.5})
    assert (found.match, found.tuning) == (0.5, tuning)
    with pytest.raises(UsageError, match="tuning: this key is not known"):
        load(MAIN | {"tuning": {"near_copy": 0.8}})
