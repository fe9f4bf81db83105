"""Reading a photo's metadata."""

import pytest

from facetagd.xmp.carriers import embed
from facetagd.xmp.packet import Packet
from facetagd.xmp.photo_metadata import read_description
from support import save, scene

PACKET = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:digiKam="{}">
<digiKam:TagsList><rdf:Seq><rdf:li>Rome</rdf:li></rdf:Seq></digiKam:TagsList>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_a_prefix_with_an_odd_namespace_in_one_photo_does_not_spoil_the_next(tmp_path, suffix):
    photo = save(scene("grace"), tmp_path / f"a.{suffix}").read_bytes()
    usual, odd = "http://www.digikam.org/ns/1.0/", "http://www.digikam.org/"
    for namespace in (usual, odd, usual):
        description = read_description(embed.with_packet(photo, PACKET.format(namespace).encode()), is_raw=False)
        assert Packet(description).texts(f"{{{namespace}}}TagsList") == ["Rome"]
