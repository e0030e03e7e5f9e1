"""The five real agents, and for each a home that points it at a scripted model.

REAL_AGENTS names the `node_modules` folder that they are installed in. Node 22 must be on PATH.
"""

import json
import os
import socket
import sys
from dataclasses import dataclass
from pathlib import Path

KEY = "scripted-key"
PATIENT = json.dumps({"mcp_optional_startup_grace_ms": 60_000})  # or Codex starts before the board's tools are ready


@dataclass(frozen=True)
class Agent:
    package: str
    launch: str  # as a raw `--acp` command

    @property
    def version(self):
        return json.loads((installed() / self.package / "package.json").read_text())["version"]


AGENTS = {
    "claude": Agent("@agentclientprotocol/claude-agent-acp", "claude-agent-acp"),
    "codex": Agent(
        "@agentclientprotocol/codex-acp", f"INITIAL_AGENT_MODE=agent-full-access CODEX_CONFIG='{PATIENT}' codex-acp"
    ),
    "gemini": Agent("@google/gemini-cli", "GEMINI_CLI_TRUST_WORKSPACE=true gemini --acp"),
    "opencode": Agent("opencode-ai", "OPENCODE_DISABLE_MODELS_FETCH=1 opencode acp"),
    "qwen": Agent("@qwen-code/qwen-code", "qwen --acp"),
}


def installed():
    return Path(os.environ["REAL_AGENTS"]).absolute()


def require_only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The agents contact outside hosts, so they run only in a network namespace with nothing but loopback.")


def settle(name, home, model, codex_model="scripted"):
    """Write the agent's settings and login into `home`. Return the variables that the gateway needs to run it."""
    require_only_loopback()
    for path, content in _settings(model, codex_model)[name].items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(content if isinstance(content, str) else json.dumps(content))
    # Installed without its script, opencode's launcher is a stub. The program is in the package for the platform.
    programs = [installed() / "opencode-linux-x64/bin", installed() / ".bin", os.environ["PATH"]]
    programs += installed().glob("@openai/codex-linux-x64/vendor/*/codex-path")  # ripgrep, or opencode downloads it
    return {"HOME": str(home), "PATH": os.pathsep.join(map(str, programs))}


def _settings(model, codex_model):
    claude = {
        "ANTHROPIC_BASE_URL": model.origin,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    codex = f"""
        model = "{codex_model}"
        model_provider = "scripted"
        [model_providers.scripted]
        name = "Scripted"
        base_url = "{model.url}"
        wire_api = "responses"
    """
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": model.url, "apiKey": KEY},
        "models": {"scripted": {}, "other": {}},
    }
    unwatched = {"privacy": {"usageStatisticsEnabled": False}}
    return {
        "claude": {".claude/settings.json": {"env": claude}},
        "codex": {".codex/config.toml": codex},
        "gemini": {
            ".gemini/.env": f"GEMINI_API_KEY={KEY}\nGOOGLE_GEMINI_BASE_URL={model.origin}\n",
            ".gemini/settings.json": {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "model": {"name": "gemini-2.5-pro"},  # or it asks a model which model to ask
                **unwatched,
            },
        },
        "opencode": {
            ".config/opencode/opencode.json": {"model": "scripted/scripted", "provider": {"scripted": provider}}
        },
        "qwen": {
            ".qwen/.env": f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={model.url}\nOPENAI_MODEL=scripted\n",
            ".qwen/settings.json": {"security": {"auth": {"selectedType": "openai"}}, **unwatched},
        },
    }
