import compileall
import sys
from importlib import import_module
from pathlib import Path

import crewboard

suites = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))
if unknown := set(sys.argv[1:]) - set(suites):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(suites)}.")
compileall.compile_dir(Path(crewboard.__file__).parent, quiet=1)  # as an installer does
missed = False
for name in sys.argv[1:] or suites:
    print(f"\n{name}")
    for figure in import_module(f"benchmarks.suites.{name}").measure():
        print(f"  {figure}", flush=True)
        missed |= figure.missed
sys.exit(missed)
