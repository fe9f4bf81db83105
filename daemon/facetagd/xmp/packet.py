"""XMP as structs and arrays, edited in place so that whatever we do not touch stays as it was.

Properties are named as `prefix:Name` with the usual prefixes, or as `{namespace}Name`.
"""

import copy
from collections.abc import Iterable, Iterator
from functools import lru_cache

import xxhash
from lxml import etree
from lxml.etree import _Element as Element

from facetagd.errors import TagError

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 64
NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "acdsee-stArea": "http://ns.acdsee.com/sType/Area#",
    "acdsee-stDim": "http://ns.acdsee.com/sType/Dimensions#",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "facetagd": "urn:facetagd:1.0/",
}
PREFIXES = {uri: prefix for prefix, uri in NAMESPACES.items()}


@lru_cache(1024)
def full(name: str) -> str:
    """Expand `prefix:Name` to lxml's `{namespace}Name`. Any other name is returned as it is."""
    if name.startswith("{") or ":" not in name:
        return name
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


RDF, DESCRIPTION, ITEM = full("rdf:RDF"), full("rdf:Description"), full("rdf:li")
ABOUT, PARSE_TYPE = full("rdf:about"), full("rdf:parseType")
ARRAYS = tuple(full(f"rdf:{kind}") for kind in ("Bag", "Seq", "Alt"))
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
SYNTAX = (ABOUT, "about", PARSE_TYPE)
OPENING, CLOSING = 'begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"', 'end="w"'


class Struct:
    """An XMP struct: named fields. RDF spells each as an attribute or an element, in one holder element or several."""

    def __init__(self, element: Element) -> None:
        self.element = element

    @property
    def _holders(self) -> list[Element]:
        return list(self.element.iterchildren(DESCRIPTION)) or [self.element]

    def names(self) -> list[str]:
        """The names of the fields, as `{namespace}Name`."""
        return [name for holder in self._holders for name, _ in _fields(holder)]

    def __contains__(self, name: str) -> bool:
        return self._get(name) is not None

    def text(self, name: str) -> str | None:
        value = self._get(name)
        return value if value is None or isinstance(value, str) else _text(value)

    def digest(self, name: str) -> str | None:
        """A hash of a field's value, or None if it is absent. It ignores how RDF spells and orders the value."""
        value = self._get(name)
        return None if value is None else _digest(value)

    def digests(self) -> list[tuple[str, str]]:
        """The name and the digest of every field, sorted, for comparing two structs."""
        return sorted((name, _digest(value)) for holder in self._holders for name, value in _fields(holder))

    def struct(self, name: str) -> "Struct | None":
        value = self._get(name)
        return None if value is None or isinstance(value, str) else Struct(value)

    def array(self, name: str) -> "Array | None":
        value = self._get(name)
        found = None if value is None or isinstance(value, str) else next(value.iterchildren(*ARRAYS), None)
        return None if found is None else Array(found)

    def texts(self, name: str) -> list[str]:
        """The items of an array field. Some programs write a single item with no array around it."""
        if array := self.array(name):
            return array.texts()
        return [text] if (text := self.text(name)) else []

    def set_text(self, name: str, text: str) -> None:
        self.remove(name)
        self._add(name).text = text

    def make_struct(self, name: str) -> "Struct":
        """The struct in this field. It is created if need be, in place of any plain text."""
        if found := self.struct(name):
            return found
        self.remove(name)
        element = self._add(name)
        element.set(PARSE_TYPE, "Resource")
        return Struct(element)

    def make_array(self, name: str, kind: str = "Bag") -> "Array":
        """The array in this field. It is created if need be, and a plain text becomes its first item."""
        if found := self.array(name):
            return found
        if (struct := self.struct(name)) and len(struct.element):
            raise TagError(f"its {name} is not a list. Repair it with the program that wrote it")
        single = self.texts(name)
        self.remove(name)
        array = Array(etree.SubElement(self._add(name), full(f"rdf:{kind}")))
        for text in single:
            array.add_text(text)
        return array

    def extend(self, name: str, texts: Iterable[str], kind: str = "Bag") -> None:
        """Add to an array the items that it lacks."""
        present = set(self.texts(name))
        for text in dict.fromkeys(texts):
            if text and text not in present:
                self.make_array(name, kind).add_text(text)

    def copy(self, name: str, source: "Struct") -> None:
        """Replace this field with a copy of the one in `source`, or remove it if `source` has none."""
        self.remove(name)
        if (value := source._get(name)) is None:
            return
        home = value if not isinstance(value, str) else next(h for h in source._holders if full(name) in h.attrib)
        used = {etree.QName(full(name)).namespace}
        if not isinstance(value, str):
            used |= {etree.QName(str(n)).namespace for e in value.iter("*") for n in (e.tag, *e.attrib)}
        for prefix, uri in home.nsmap.items():
            if prefix and uri in used:
                _declare(self._holders[0], PREFIXES.get(uri, prefix), uri)
        if isinstance(value, str):
            self.set_text(name, value)
        else:
            self._holders[0].append(copy.deepcopy(value))

    def remove(self, name: str) -> None:
        for holder in self._holders:
            holder.attrib.pop(full(name), None)
            for child in list(holder.iterchildren(full(name))):
                holder.remove(child)

    def _get(self, name: str) -> str | Element | None:
        for holder in self._holders:
            if (text := holder.get(full(name))) is not None:
                return text
            for child in holder.iterchildren(full(name)):
                return child
        return None

    def _add(self, name: str) -> Element:
        holder = self._holders[0]
        if holder.tag != DESCRIPTION and PARSE_TYPE not in holder.attrib:  # this spelling allows no elements
            for field in [field for field in holder.attrib if field != LANGUAGE]:
                etree.SubElement(holder, field).text = holder.attrib.pop(field)
            holder.set(PARSE_TYPE, "Resource")
        if (uri := etree.QName(full(name)).namespace) in PREFIXES:
            _declare(holder, PREFIXES[uri], uri)
        return etree.SubElement(holder, full(name))


class Array:
    """An XMP array: an rdf:Bag, rdf:Seq or rdf:Alt."""

    def __init__(self, element: Element) -> None:
        self.element = element

    def texts(self) -> list[str]:
        return [_text(item) for item in self.element.iterchildren(ITEM)]

    def structs(self) -> list[Struct]:
        return [Struct(item) for item in self.element.iterchildren(ITEM)]

    def add_text(self, text: str) -> None:
        item = etree.SubElement(self.element, ITEM)
        item.text = text
        if self.element.tag == full("rdf:Alt"):
            item.set(LANGUAGE, "x-default")

    def remove_text(self, text: str) -> None:
        """Remove the first item with this text, if there is one."""
        for item in self.element.iterchildren(ITEM):
            if _text(item) == text:
                self.element.remove(item)
                return

    def add_struct(self) -> Struct:
        return Struct(etree.SubElement(self.element, ITEM, {PARSE_TYPE: "Resource"}))


class Packet(Struct):
    """A whole XMP packet, whose fields are its properties. Raises TagError for data that is not usable XMP."""

    def __init__(self, data: bytes | None = None) -> None:
        self._root = _parse(data) if data and data.strip() else _wrapper()
        element = self._root.find(RDF)
        if element is None:
            element = etree.SubElement(self._root, RDF, nsmap={"rdf": NAMESPACES["rdf"]})
        if element.find(DESCRIPTION) is None:
            etree.SubElement(element, DESCRIPTION, {ABOUT: ""})
        super().__init__(element)

    @property
    def names_its_writer(self) -> bool:
        """Whether another program has saved the packet. exiftool, Exiv2 and Adobe's sign it, and we do not."""
        return full("x:xmptk") in self._root.attrib

    def serialise(self) -> bytes:
        """The packet as UTF-8, which every viewer reads. This indents the packet itself too."""
        return _serialise(self._root)

    def serialise_copy(self) -> bytes:
        """The same bytes as `serialise` gives, with the packet left exactly as it is."""
        return _serialise(copy.deepcopy(self._root.getroottree()).getroot())


def _serialise(root: Element) -> bytes:
    if next(root.itersiblings(etree.PI, preceding=True), None) is None:
        root.addprevious(etree.PI("xpacket", OPENING))
        root.addnext(etree.PI("xpacket", CLOSING))
    etree.indent(root, " ")
    return etree.tostring(root.getroottree(), encoding="utf-8")


def _wrapper() -> Element:
    return etree.Element(full("x:xmpmeta"), nsmap={"x": NAMESPACES["x"]})


def _parse(data: bytes) -> Element:
    if len(data) > MAX_BYTES:
        raise TagError(f"its XMP is over the limit of {MAX_BYTES // 2**20} MB. Make it smaller")
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise TagError(f"its XMP does not parse ({error.msg}). Repair it, or move it away") from None
    if root.getroottree().docinfo.doctype:
        raise TagError("its XMP has a DOCTYPE, which XMP forbids. Remove that line")
    if root.xpath("/*" * (MAX_DEPTH + 1)):
        raise TagError(f"its XMP is nested deeper than the limit of {MAX_DEPTH}. Repair it, or move it away")
    if root.tag == RDF:
        wrapper = _wrapper()
        wrapper.append(root)
        return wrapper
    if etree.QName(root).namespace != NAMESPACES["x"]:
        raise TagError("it is XML, but not XMP. Move it away")
    return root


def _declare(holder: Element, prefix: str, uri: str) -> None:
    """Declare a namespace on the outermost description: simple parsers take a declaration further in for a field."""
    if uri in holder.nsmap.values():
        return
    top = [holder, *holder.iterancestors(DESCRIPTION)][-1]
    declared = {known for element in top.iter("*") for known in element.nsmap if known}
    if prefix not in declared or uri in PREFIXES:
        etree.cleanup_namespaces(top, top_nsmap={prefix: uri}, keep_ns_prefixes=[prefix, *declared])


def _fields(holder: Element) -> Iterator[tuple[str, str | Element]]:
    yield from ((name, text) for name, text in holder.attrib.items() if name not in SYNTAX)
    yield from ((str(child.tag), child) for child in holder.iterchildren("*"))


def _text(element: Element) -> str:
    return "".join(element.itertext("*")) if len(element) else element.text or ""


def _digest(value: str | Element) -> str:
    if isinstance(value, str):
        text, fields = value, []
    else:
        fields = Struct(value).digests()
        is_leaf = next(value.iterchildren("*"), None) is None and value.tag not in ARRAYS
        text = _text(value) if is_leaf else ""
    return xxhash.xxh3_64_hexdigest(repr((text.strip(), fields)).encode())
