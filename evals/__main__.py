"""Run small jobs through the starter crew, and print passes, cost and time."""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

from crewboard.domain.errors import CrewboardError
from crewboard.domain.spend import Spend
from crewboard.domain.text import count
from crewboard.settings import providers, secrets
from crewboard.settings.config import Settings
from crewboard.settings.config_files import read_toml
from crewboard.settings.home import Home
from evals import jobs, play, runner
from evals.job import Failed
from evals.played_model import PlayedModel
from evals.site import serving

PLAYED = "played"
PLAYER_SECONDS = 7200
JOB_SECONDS = 480
JOB_TOKENS = 500_000


def main(arguments: list[str] | None = None) -> int:
    options = _parse(arguments)
    began = time.monotonic()
    with ExitStack() as stack:
        place = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if options.model == PLAYED:
            model = stack.enter_context(serving(PlayedModel(options.requests)))
            variables = {"KANBAN_MODEL": PLAYED, "KANBAN_BASE_URL": model.url}
            variables["KANBAN_MODEL_IDLE_SECONDS"] = str(PLAYER_SECONDS)
            seconds = None
            print("Answer the requests with `python -m evals.play`.", file=sys.stderr)
        else:
            variables = model_variables(options.model, options.base_url, options.api_key_env)
            runner.require_model(variables)
            seconds = JOB_SECONDS
            print(f"Running {count(len(options.jobs), 'job')}, for at most ${options.usd:g} each.", file=sys.stderr)
        variables["KANBAN_TREE_USD"] = str(options.usd)
        variables["KANBAN_TREE_TOKENS"] = str(JOB_TOKENS)
        pool = stack.enter_context(ThreadPoolExecutor(options.at_once))
        stack.callback(pool.shutdown, cancel_futures=True)
        running = []
        for number, name in enumerate(options.jobs, 1):
            folder = place.resolve() / str(number)  # the model sees this path, and a job's name is a hint
            running.append(pool.submit(runner.run, name, jobs.load(name), folder, variables, seconds))
        results = [job.result() for job in running]
    text = report(variables["KANBAN_MODEL"], results, time.monotonic() - began)
    print(text)
    if options.model == PLAYED:
        play.write_whole(options.requests / play.REPORT, text)
    return 1 if any(result.fault for result in results) else 0


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m evals", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"all, or some of: {', '.join(jobs.names())}")
    parser.add_argument("--model", help=f'provider:name, or "{PLAYED}"; otherwise the model of your home')
    parser.add_argument("--base-url", help="an OpenAI-compatible server for the model")
    parser.add_argument("--api-key-env", help="the variable that holds its key, if not the provider's usual")
    parser.add_argument("--usd", type=float, default=1, help="the most that one job may cost (default: 1)")
    parser.add_argument("--at-once", type=int, default=16, help="jobs that run side by side (default: 16)")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the homes, with their logs")
    parser.add_argument("--requests", type=Path, default=play.FOLDER, help="the folder of a played model's requests")
    options = parser.parse_args(arguments)
    options.jobs = options.jobs or jobs.names()
    for name in options.jobs:
        if name not in jobs.names():
            parser.error(f'there is no job "{name}". The jobs are: {", ".join(jobs.names())}')
    if options.at_once < 1 or options.usd <= 0:
        parser.error("--at-once and --usd must be above 0")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already. Give --keep a new folder")
    return options


def model_variables(model: str | None, base_url: str | None, api_key_env: str | None) -> dict[str, str]:
    """Return the variables that give a throw-away home its model, and the keys and proxies of the user's home."""
    home = Home()
    stored = secrets.stored(home)
    known = {**os.environ, **stored}
    saved = read_toml(home.config, Settings) if home.config.exists() else {}
    chosen = {"model": model, "base_url": base_url, "api_key_env": api_key_env}
    usual = {name: known.get(f"KANBAN_{name.upper()}") or saved.get(name) for name in chosen}
    if model in (None, usual["model"]):
        chosen = {name: value or usual[name] for name, value in chosen.items()}
    if not chosen["model"]:
        sys.exit(f"Name a model: make eval MODEL=provider:name, or MODEL={PLAYED}.")
    keys = [*providers.key_variables(), chosen["api_key_env"]]
    variables = {name: value for name, value in stored.items() if name in keys or name.upper().endswith("_PROXY")}
    return variables | {f"KANBAN_{name.upper()}": value for name, value in chosen.items() if value}


def report(model: str, results: list[runner.Result], seconds: float) -> str:
    lines = []
    for result in results:
        verdict = "FAIL" if result.fault else "pass"
        lines.append(f"{verdict}  {result.name:<24} {result.seconds:4.0f} s  {result.spend}")
        if result.fault:
            lines.append(f"      {result.fault}")
    passed = sum(not result.fault for result in results)
    total = _total([result.spend for result in results])
    return "\n".join([*lines, "", f"{passed} of {len(results)} passed on {model} in {seconds:.0f} s: {total}."])


def _total(spends: list[Spend]) -> Spend:
    totals = {}
    for figure in fields(Spend):
        values = [getattr(spend, figure.name) for spend in spends]
        known = [value for value in values if value is not None]
        totals[figure.name] = sum(known) if known else None
    return Spend(**totals)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CrewboardError, Failed) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
