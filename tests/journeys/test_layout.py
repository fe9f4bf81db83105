"""Rules of the layout that import-linter cannot check."""

import ast
import re
from collections import Counter

from support import CHECKOUT

PACKAGE = CHECKOUT / "daemon" / "facetagd"
SOURCES = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"}


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_modules_and_no_two_classes_share_a_name():
    assert len(SOURCES) > 100 and repeated(path.name for path in SOURCES) == []
    assert repeated(node.name for tree in SOURCES.values() for node in tree.body if type(node) is ast.ClassDef) == []


def test_all_sql_is_in_the_store():
    sql = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|PRAGMA) ")
    packages = {path.relative_to(PACKAGE).parts[0] for path, tree in SOURCES.items() if sql.search(ast.unparse(tree))}
    assert packages == {"store"}
