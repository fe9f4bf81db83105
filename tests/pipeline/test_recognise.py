"""Re-clustering beside other work."""

from facetagd.config.load import load
from facetagd.labelling import face_decisions, identities
from facetagd.pipeline.stages import recognise
from facetagd.store import evidence, notes
from support import eventually


def test_decisions_take_effect_while_a_child_re_clusters(named, monkeypatch):
    monkeypatch.setattr(recognise, "LARGE", 0)
    named.add("second.jpg", "eileen")
    with named.database() as db:
        config = load(named.file)
        named.scan()
        assert named.face("second.jpg")["group"] == named.face("eileen.jpg")["group"] is not None
        db.execute("UPDATE conclusions SET group_id = 'gwrong'")
        notes.CLUSTERED.reset(db)
        work = recognise.RecognitionPasses(db, config, config.models.load())
        work.conclude(recluster=True)
        assert work.busy and not work.advance()
        # A decision that comes meanwhile makes it start again.
        face_decisions.confirm(db, [named.face("second.jpg")["id"]], identities.typed(db, config, "Eileen"), "command")
        work.conclude(recluster=False)
        assert work.busy and named.face("second.jpg")["state"] == "confirmed"
        eventually(work.advance, 60)
        assert not work.busy and named.face("eileen.jpg")["state"] == "matched"
        assert named.face("grace.jpg")["group"] != named.face("eileen.jpg")["group"]
        assert notes.CLUSTERED.get(db)["basis"]["decided"] == notes.DECISIONS_CHANGED.get(db)
        assert notes.CLUSTERED.get(db)["faces"] == evidence.last_face(db)
