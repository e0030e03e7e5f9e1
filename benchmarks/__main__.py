import sys
from importlib import import_module
from pathlib import Path

suites = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))
if unknown := set(sys.argv[1:]) - set(suites):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(suites)}.")
missed = False
for name in sys.argv[1:] or suites:
    print(f"\n{name}")
    for figure in import_module(f"benchmarks.suites.{name}").measure():
        print(f"  {figure}", flush=True)
        missed |= figure.missed
sys.exit(missed)
