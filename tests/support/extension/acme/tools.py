from crewboard.agent.job import Job
from crewboard.agent.tool_results import File, ToolResult
from crewboard.agent.tools import Toolset, tool


def stock_level(job: Job, item: str) -> ToolResult:
    """Look up how many of an item are in stock."""
    return ToolResult(f"7 of {item}", files=[File("stock.csv", f"{item},7\n".encode())])


STOCK = Toolset(tool(stock_level))
