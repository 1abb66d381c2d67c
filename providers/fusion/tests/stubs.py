"""Installs Autodesk's stubs in a folder, and writes them out as `FOLDER/adsk/*.pyi`, for mypy and for the double.

python3 stubs.py FOLDER
"""

import ast
import subprocess
import sys
from pathlib import Path

# Members that are newer than the package. Each is from its page, CLASS_MEMBER.htm, in the reference of September 2025.
NEWER = """
class BRepBody:
    @property
    def preciseBoundingBox(self) -> core.BoundingBox3D: ...
class Occurrence:
    @property
    def isGroundToParent(self) -> bool: ...
    @isGroundToParent.setter
    def isGroundToParent(self, value: bool) -> None: ...
class MoveFeatures:
    def createInput2(self, inputEntities: core.ObjectCollection) -> MoveFeatureInput: ...
class MoveFeatureInput:
    def defineAsFreeMove(self, transform: core.Matrix3D) -> bool: ...
class FilletFeatureInput:
    @property
    def edgeSetInputs(self) -> FilletEdgeSetInputs: ...
class FilletEdgeSetInputs(core.Base):
    def addConstantRadiusEdgeSet(
        self, entities: core.ObjectCollection, radius: core.ValueInput, isTangentChain: bool
    ) -> core.Base: ...
    def addVariableRadiusEdgeSet(
        self,
        tangentEdges: core.ObjectCollection,
        startRadius: core.ValueInput,
        endRadius: core.ValueInput,
        isTangentChain: bool,
    ) -> core.Base: ...
"""

# The stubs give no argument a default. This is how many, at the end, the reference calls optional.
OPTIONAL = {
    "BRepBodies.add": 1,
    "CommandDefinition.execute": 1,
    "CommandDefinitions.addButtonDefinition": 1,
    "ConstructionPlanes.createInput": 1,
    "Documents.add": 2,
    "ExportManager.createIGESExportOptions": 1,
    "ExportManager.createSTEPExportOptions": 1,
    "Sketches.add": 1,
}


def _members(owner):
    is_enum = not owner.bases and any(isinstance(it, ast.Assign) for it in owner.body)
    for member in owner.body:
        if isinstance(member, ast.Assign) and is_enum:
            yield ast.parse(f"{member.targets[0].id}: {owner.name} = {ast.unparse(member.value)}").body[0]
        elif isinstance(member, ast.FunctionDef):
            member.body, member.returns = [ast.Expr(ast.Constant(...))], member.returns or ast.Constant(None)
            member.args.defaults = [ast.Constant(...)] * OPTIONAL.get(f"{owner.name}.{member.name}", 0)
            yield member


def _rewritten(source, additions):
    module = ast.parse(source)
    classes = {it.name: it for it in module.body if isinstance(it, ast.ClassDef)}
    for newer in ast.parse(additions).body:
        if newer.name in classes:
            classes[newer.name].body += newer.body
        else:
            classes[newer.name] = newer
    for owner in classes.values():
        owner.body = list(_members(owner))
    imports = [it for it in module.body if isinstance(it, ast.ImportFrom)]
    return "# mypy: ignore-errors\n" + "\n".join(map(ast.unparse, [*imports, *classes.values()]))


def prepare(folder):
    vendor, package = Path(folder, "vendor"), Path(folder, "adsk")
    last = package / "__init__.pyi"
    if last.exists() and last.stat().st_mtime > Path(__file__).stat().st_mtime:
        return package
    if not (vendor / "adsk").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
        subprocess.run([*pip, "--target", vendor, "-r", Path(__file__).with_name("requirements.txt")], check=True)
    package.mkdir(exist_ok=True)
    for name, additions in (("core", ""), ("fusion", NEWER)):
        source = (vendor / "adsk" / f"{name}.py").read_text(encoding="utf-8", errors="replace")
        (package / f"{name}.pyi").write_text(_rewritten(source, additions))
    last.write_text("def doEvents() -> None: ...\n")
    return package


if __name__ == "__main__":
    prepare(sys.argv[1])
