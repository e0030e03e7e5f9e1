"""`config.toml`. A `KANBAN_<NAME>` variable, in the environment or `.env`, overrides a setting."""

from collections.abc import Mapping

from crewboard.domain.errors import Invalid
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.settings.config_files import checked, documented, read_toml, setting
from crewboard.settings.home import Home

MB = 1024 * 1024
SEARCH_KEYS = {"brave": "BRAVE_API_KEY", "tavily": "TAVILY_API_KEY"}
SEARCH_URLS = {
    "ddgs": "https://duckduckgo.com",  # one of several that it asks, all by this one's route
    "brave": "https://api.search.brave.com",
    "tavily": "https://api.tavily.com",
}
SEARCH_ENGINES = ("ddgs", "searxng", *SEARCH_KEYS)
LANGUAGES = ("en", "zh")


@dataclass(eq=False, repr=False)
class Settings:
    """What `config.toml` may hold."""

    model: str | None = setting(None, "The model of profiles that name none, as provider:name.")
    base_url: str | None = setting(None, "An OpenAI-compatible server for that model.")
    api_key_env: str | None = setting(None, "The variable that holds that model's key, if not the provider's usual.")

    language: str | None = setting(
        None, "The language of chat and of results: en or zh. Unset, the one that people write in.", among=LANGUAGES
    )
    timezone: str | None = setting(
        None, "Your time zone, such as Asia/Shanghai, for agents, schedules and --at. Unset, this machine's."
    )

    max_workers: int = setting(8, "Workers on this host at once, across boards.", least=1)
    max_failures: int = setting(3, "Failures in a row that block a card.", least=1)
    max_runs: int = setting(20, "Runs of any kind that a card gets between two actions of a person.", least=1)
    review_rounds: int = setting(
        3, "Times that a reviewer may ask for changes. At the last, a person decides.", least=1
    )
    landing_rounds: int = setting(
        5, "Times that work which cannot land goes back to its worker. After that a person is asked.", least=0
    )
    forge_poll_seconds: float = setting(60, "The time between looks at a project's GitHub or Gitea.", least=1)
    backoff_seconds: float = setting(5, "The wait before a second retry. It doubles with each later one.", least=0)
    run_seconds: float = setting(7200, "How long one run may take.", least=0.1)
    run_requests: int = setting(200, "Model requests in one run.", least=1)
    model_idle_seconds: float | None = setting(
        None, "How long a model's reply may add nothing. Unset, 600, or 1800 for a model that needs no key.", least=0.1
    )
    process_memory_mb: int | None = setting(None, "The most memory for each process of a run, on Linux.", least=512)
    run_memory_mb: int | None = setting(
        None, "The memory of a run's processes together. Unset, a third of the machine's once that runs short.", least=1
    )
    run_processes: int = setting(4000, "Processes and threads of one run at once.", least=16)
    run_disk_mb: int = setting(50_000, "What one run may add to a disk.", least=1)
    disk_floor_mb: int = setting(
        1000, "No run starts on a disk with less free. At most a twentieth of the disk is kept so.", least=0
    )
    lease_seconds: float = setting(60, "A worker that shows no life for this long is stalled.", least=0.5)
    fork_workers: bool = setting(True, "Fork workers from a warm process, on Linux. Otherwise each starts cold.")
    grace_seconds: float = setting(2, "How long a worker's processes get to exit before they are killed.", least=0)

    tree_cards: int = setting(200, "Cards that agents may create in one tree.", least=1)
    tree_depth: int = setting(5, "Levels of subtasks that agents may create.", least=1)
    tree_tokens: int = setting(20_000_000, "Tokens that one tree may use.", least=1)
    tree_usd: float = setting(25, "What one tree may cost, where prices are known.", least=0)
    outage_seconds: float = setting(3600, "How long a provider may fail before its cards are blocked.", least=1)
    daily_tokens: int = setting(100_000_000, "Tokens that one board may use in a day (UTC) before it pauses.", least=1)
    daily_usd: float = setting(100, "What one board may cost in a day (UTC) before it pauses.", least=0)

    max_schedules: int = setting(200, "Schedules on one board.", least=1)
    agent_schedules: int = setting(10, "An agent adds no schedule to a chat that has this many.", least=0)
    agent_schedule_seconds: float = setting(3600, "The least time between firings of an agent's schedule.", least=0)

    search_engine: str = setting("ddgs", "What web_search asks: ddgs (no key), searxng, brave or tavily.")
    search_url: str | None = setting(None, "The address of your SearXNG, or another one for Brave or Tavily.")

    voice_model: str = setting("small", "The Whisper model for recordings: a size, a name on the hub, or a folder.")

    not_secret: list[str] = setting([], "Variables of .env or of a profile whose values are not to be masked.")

    dashboard_hosts: list[str] = setting([], "Host names that the dashboard answers to, beside localhost.")
    session_days: int = setting(30, "How long a person who was invited stays signed in.", least=1)

    metrics_port: int | None = setting(None, "The port on which a gateway serves /metrics, from its start.", least=1)
    metrics_host: str = setting("127.0.0.1", "The address that it listens on for that.")

    context_chars: int = setting(40_000, "The size of the hand-off that a worker starts with.", least=4000)
    memory_chars: int = setting(8000, "What one profile remembers for one tenant on one board.", least=1)
    memory_notes: int = setting(100, "Notes in such a memory.", least=1)
    log_bytes: int = setting(20 * MB, "One run's log. Past it, the start and the end are kept.", least=4096)
    title_chars: int = setting(500, "A card's title.", least=1)
    text_bytes: int = setting(MB, "A body, comment or summary.", least=1)
    metadata_bytes: int = setting(256 * 1024, "A run's metadata, as JSON.", least=2)
    metadata_depth: int = setting(32, "Nesting in a run's metadata.", least=1)
    max_parents: int = setting(10_000, "Parents of one card.", least=1)
    max_workflow_cards: int = setting(10_000, "Cards in one workflow, beside its root.", least=1)
    file_bytes: int = setting(2048 * MB, "One artifact or attachment.", least=1)
    files_url: str | None = setting(None, "The file store that hosts share: s3://BUCKET/PREFIX, or a folder.")
    scratch_bytes: int = setting(2048 * MB, "One scratch workspace, when it goes to that store.", least=1)
    gc_days: float = setting(14, "How long an archived card keeps its scratch workspace. An only copy stays.", least=0)
    undo_files: int = setting(50_000, "Files and folders in the snapshot of a dir: workspace.", least=1)
    undo_bytes: int = setting(1024 * MB, "The size of that snapshot. Past either limit, the card asks.", least=1)
    undo_days: float = setting(30, "How long a card that has ended can still be undone.", least=0)

    served_model: str | None = None  # the one that base_url and api_key_env were set beside, if a variable replaces it


OVERRIDES = {f"KANBAN_{name.upper()}": name for name in documented(Settings)}
_SETTABLE = {*map(str.upper, OVERRIDES.values()), "DATABASE_URL", "DASHBOARD_TOKEN"}
_KNOWN = {*_SETTABLE, "HOME", "BOARD", "TASK", "RUN", "PROFILE", "WORKSPACE", "TENANT"}

TRACE_ENDPOINTS = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
TRACE_HEADERS = ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS")
TRACE_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
TRACE_SWITCHES = (*TRACE_ENDPOINTS, TRACE_TEXT, "OTEL_SDK_DISABLED", "OTEL_TRACES_EXPORTER")


def trace_endpoint(variables: Mapping[str, str]) -> str | None:
    """Return the collector's address, or None if tracing is off."""
    if variables.get("OTEL_SDK_DISABLED", "").lower() == "true" or variables.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    return next(filter(None, map(variables.get, TRACE_ENDPOINTS)), None)


def refuse_misspelt(variable: str) -> None:
    """Refuse a near miss of one of our variables, which would leave a limit unset. Others are another program's."""
    name = variable.removeprefix("KANBAN_")
    if name == variable or name in _KNOWN:
        return
    from difflib import get_close_matches

    if close := get_close_matches(name.upper(), _SETTABLE, n=1, cutoff=0.88):
        raise Invalid(f"There is no variable {variable}. Did you mean KANBAN_{close[0]}? Rename or remove it.")


def load(home: Home, environment: Mapping[str, str]) -> Settings:
    """Return the settings of `config.toml`, with those that the environment overrides."""
    values = read_toml(home.config, Settings)
    if not (environment.get("KANBAN_BASE_URL") or environment.get("KANBAN_API_KEY_ENV")):
        values["served_model"] = values.get("model")
    for variable in environment:
        refuse_misspelt(variable)
    for variable, name in OVERRIDES.items():
        if text := environment.get(variable):
            try:
                values[name] = checked(Settings, name, text)[1]
            except Invalid as error:
                raise Invalid(f"{variable}: {error}") from None
    return Settings(**values)
