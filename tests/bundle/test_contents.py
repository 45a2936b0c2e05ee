"""The bundle accounts for all the third-party code in it."""

import json
import re
from zipfile import ZipFile


def test_every_package_is_in_the_bill_of_materials_with_its_licence(built_bundle):
    with ZipFile(built_bundle) as archive:
        names = archive.namelist()
        bill = json.loads(archive.read("sbom.cdx.json"))
    installed = re.findall(r"(?m)^site-packages/([^/]+)-([^/]+)\.dist-info/METADATA$", "\n".join(names))
    packages = {(name.lower().replace("_", "-"), version) for name, version in installed}
    listed = {component["name"]: component for component in bill["components"]}

    assert bill["bomFormat"] == "CycloneDX"
    assert "mcp" in listed
    assert {(name, listed[name]["version"]) for name in listed if name != "shiv"} == packages
    assert all(component["licenses"] for component in listed.values())
    assert {name.split("/")[1] for name in names if name.startswith("licenses/")} >= {*listed, "shiv"}
