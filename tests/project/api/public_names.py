#!/usr/bin/env python3
"""Checks that each public name has a doc comment, and that names.txt lists just those names.

A released name stays for good, so adding one should be a decision: run with --write to record it.
Doxygen reads the headers.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[3]
LISTING = Path(__file__).with_name("names.txt")
SETTINGS = """
INPUT = include
RECURSIVE = YES
EXCLUDE_PATTERNS = */implementation/*
EXTRACT_ALL = YES
DISTRIBUTE_GROUP_DOC = YES
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
QUIET = YES
WARNINGS = NO
WARN_IF_DOC_ERROR = NO
"""
# The `Stage` concept says once what these mean, for all stages.
STAGE_MEMBERS = {"name", "mask", "apply", "drawn", "accept", "rollback", "reset", "reserve",
                 "describe", "save", "restore", "check"}
# The C header needs these itself; they are no part of the interface.
C_OWN_MACROS = {"TOKENDRAW_C_H", "TOKENDRAW_API"}


def has_comment(node: ElementTree.Element) -> bool:
    parts = (node.find("briefdescription"), node.find("detaileddescription"))
    return any("".join(part.itertext()).strip() for part in parts if part is not None)


def is_public(scope: str) -> bool:
    return scope.startswith("tokendraw") and "detail" not in scope.split("::")


def read_scopes(folder: Path) -> dict[str, dict[str, bool]]:
    """For each public namespace, class and enum: its names, and whether each has a comment."""
    scopes: dict[str, dict[str, bool]] = defaultdict(lambda: defaultdict(bool))
    for path in folder.glob("*tokendraw*.xml"):
        compound = ElementTree.parse(path).find("compounddef")
        scope = compound.findtext("compoundname").split("<")[0]
        scope = scope.replace("::dispatched", "").replace("::TOKENDRAW_ISA", "")
        if not is_public(scope) or compound.get("prot", "public") != "public":
            continue
        if compound.get("kind") in ("class", "struct", "concept"):
            outer, _, name = scope.rpartition("::")
            scopes[outer][name] |= has_comment(compound)
        for member in compound.iter("memberdef"):
            name = member.findtext("name")
            if member.get("prot") != "public" or member.get("kind") == "friend":
                continue
            # A class's comment speaks for its constructors and operators. Doxygen names a
            # constructor after its `explicit(...)`.
            if name.startswith(("operator", "~")) or name in (scope.split("::")[-1], "explicit"):
                continue
            scopes[scope][name] |= has_comment(member)
            for value in member.iter("enumvalue"):
                scopes[f"{scope}::{name}"][value.findtext("name")] = True
    return scopes


def read_c_names(folder: Path) -> dict[str, bool]:
    """The functions, types, constants and macros of c.h. Its structs are among the scopes."""
    names = {}
    for member in ElementTree.parse(folder / "c_8h.xml").iter("memberdef"):
        if member.get("kind") == "enum":
            names |= {value.findtext("name"): True for value in member.iter("enumvalue")}
        elif member.findtext("name") not in C_OWN_MACROS:
            names[member.findtext("name")] = has_comment(member)
    return names


def undocumented(names: dict[str, bool]) -> list[str]:
    """An overload shares its comment, and so does a `try_` twin."""
    exempt = STAGE_MEMBERS if "apply" in names or "mask" in names and "name" in names else set()
    twins = {name.removeprefix("try_") for name, commented in names.items() if commented}
    return [name for name in names if name.removeprefix("try_") not in twins | exempt]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="record the present names")
    write = parser.parse_args().write
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["doxygen", "-"], input=f"{SETTINGS}OUTPUT_DIRECTORY = {folder}\n",
                       text=True, cwd=ROOT, check=True)
        scopes = read_scopes(Path(folder) / "xml")
        scopes[""] |= read_c_names(Path(folder) / "xml")

    present = sorted(f"{scope}::{name}".removeprefix("::")
                     for scope, names in scopes.items() for name in names)
    if write:
        LISTING.write_text("".join(f"{name}\n" for name in present))
    listed = set(LISTING.read_text().split())
    faults = [f"no doc comment: {scope}::{name}"
              for scope, names in sorted(scopes.items()) for name in undocumented(names)]
    faults += [f"gone, but promised: {name}" for name in sorted(listed.difference(present))]
    faults += [f"not in {LISTING.name}: {name}" for name in present if name not in listed]
    print(*faults, f"{len(present)} public names, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
