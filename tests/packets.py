"""XMP as other programs write it."""

import xml.etree.ElementTree as Tree
from collections import Counter

from facetagd.xmp.packet import NAMESPACES


def xmp(body="", attributes=""):
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items() if prefix != "facetagd")
    description = f'<rdf:Description rdf:about="" {attributes}>{body}</rdf:Description>'
    return f"<x:xmpmeta {declared}><rdf:RDF>{description}</rdf:RDF></x:xmpmeta>".encode()


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def regions(*found):
    items = [
        f'<rdf:Description mwg-rs:Type="Face" {f"mwg-rs:Name={name!r}" if name else ""}><mwg-rs:Area '
        f'stArea:x="{box.centre[0]}" stArea:y="{box.centre[1]}" stArea:w="{box.w}" stArea:h="{box.h}"/>'
        "</rdf:Description>"
        for name, box in found
    ]
    return f'<mwg-rs:Regions rdf:parseType="Resource">{bag("mwg-rs:RegionList", *items)}</mwg-rs:Regions>'


def microsoft(name, box):
    region = f'<rdf:Description MPReg:PersonDisplayName="{name}" MPReg:Rectangle="{", ".join(map(str, box))}"/>'
    return f'<MP:RegionInfo rdf:parseType="Resource">{bag("MPRI:Regions", region)}</MP:RegionInfo>'


def acdsee(name, box, assigned="manual"):
    area = " ".join(
        f'acdsee-stArea:{side}="{value}"' for side, value in zip("xywh", (*box.centre, *box[2:]), strict=True)
    )
    fields = f'acdsee-rs:Name="{name}" acdsee-rs:Type="Face" acdsee-rs:NameAssignType="{assigned}"'
    region = f"<rdf:Description {fields}><acdsee-rs:DLYArea {area}/></rdf:Description>"
    return f'<acdsee-rs:Regions rdf:parseType="Resource">{bag("acdsee-rs:RegionList", region)}</acdsee-rs:Regions>'


def values(data):
    """Every value and the name of its field, read without our own code."""
    root = Tree.fromstring(data)
    found = [
        (name, text) for element in root.iter() for name, text in element.attrib.items() if "rdf-syntax" not in name
    ]
    return Counter(found + [(e.tag, e.text) for e in root.iter() if e.text and e.text.strip()])
