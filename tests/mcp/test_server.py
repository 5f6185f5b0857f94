"""inkloop's tools, as the official Python client calls them."""

import asyncio
import base64
import contextlib
import itertools

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from local import BINARY, ENVIRONMENT, run
from world import World

BRIEF = "A 150-word blog post about tea"
NOTES = "The tea garden at Wuyi has nine terraces."
REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


async def call(client, tool, progress=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=progress)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


class Stdio(World):
    def client(self, mode):
        server = StdioServerParameters(
            command=str(BINARY), args=["mcp"], env=ENVIRONMENT | self.env
        )
        return Client(server, mode=mode)

    async def test_a_job_outlives_its_call_and_its_server_and_is_paid_for_once(self):
        notes = self.folder / "notes.md"
        notes.write_text(NOTES)
        order = {"brief": BRIEF, "sources": [{"path": str(notes)}]}
        self.model.may_draft.clear()
        async with self.client("legacy") as client:
            self.assertEqual(client.protocol_version, REVISIONS["legacy"])
            self.assertFalse((self.folder / "home").exists())
            self.assertIn("brief", await refusal(client, "write", wait_seconds=0))
            reports = []

            async def note(progress, _total, message):
                reports.append((progress, message))

            with self.assertRaises(MCPError):
                await client.call_tool("write", order, 2, note)
            job = await call(client, "write", **order, wait_seconds=0)
            self.assertIn("get_job", job["next"])
            self.assertIn(job["id"], reports[0][1])
            self.assertEqual(reports, sorted(reports))

            self.model.may_draft.set()
            done = await call(client, "write", **order)
            self.assertEqual((done["id"], done["status"]), (job["id"], "done"))
            self.assertEqual(len(self.model.drafts), 1)
            self.assertIn(NOTES, self.model.drafts[0].decode())
            second = await call(client, "write", **order, key="again", approve_outline=True)
            self.assertEqual(second["status"], "awaiting_outline")
            self.assertIn("notes.md", str(second["outline"]["sources"]))

        async with self.client("auto") as client:
            self.assertEqual(client.protocol_version, REVISIONS["auto"])
            parts = [{"goal": "Say why the terraces face east."}]
            approved = await call(client, "approve_outline", id=second["id"], parts=parts)
            self.assertEqual(approved["status"], "done")
            self.assertIn("terraces face east", self.model.drafts[-1].decode())
            page = await call(client, "get_job", id=job["id"], format="html")
            self.assertIn("<p>", page["text"])
        # The client does not wait for the stack that the server had started.
        while run(BINARY, "status", env=self.env, check=False).returncode == 0:
            await asyncio.sleep(0.1)


class Replicas(httpx2.AsyncHTTPTransport):
    """Sends each request to the next gateway."""

    def __init__(self, gateways):
        super().__init__()
        self.ports = itertools.cycle([httpx2.URL(it.url).port for it in gateways])

    async def handle_async_request(self, request):
        request.url = request.url.copy_with(port=next(self.ports))
        return await super().handle_async_request(request)


class Http(World):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.gateways = [cls.start("up"), cls.start("serve", "gateway")]
        admin = cls.gateways[0]
        admin.call("/v1/workspaces", {"name": "acme"})
        cls.token = admin.call("/v1/tokens", {"name": "agent", "workspaces": ["acme"]})["secret"]
        content = base64.b64encode(NOTES.encode()).decode()
        admin.call("/v1/library", {"workspace": "acme", "name": "tea.md", "content": content})

    @contextlib.asynccontextmanager
    async def client(self, mode):
        headers = {"Authorization": f"Bearer {self.token}"}
        transport = Replicas(self.gateways)
        async with httpx2.AsyncClient(headers=headers, transport=transport, timeout=60) as http:
            url = f"{self.gateways[0].url}/mcp"
            async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
                self.assertEqual(client.protocol_version, REVISIONS[mode])
                yield client

    async def test_every_tool_works_in_both_revisions_across_two_gateways(self):
        for mode in REVISIONS:
            async with self.client(mode) as client:
                await self.use_every_tool(client, f"{BRIEF}, {mode}")

    async def use_every_tool(self, client, brief):
        nodes = []

        async def note(_progress, _total, message):
            nodes.append(message)

        job = await call(client, "write", note, brief=brief, sources=[{"text": NOTES}])
        self.assertEqual((job["status"], job["workspace"]), ("done", "acme"))
        self.assertIn(job["id"], nodes[0])

        change = {"id": job["id"], "instruction": "shorten the opening", "wait_seconds": 0}
        revision = await call(client, "revise", **change)
        self.assertEqual(revision["revises"], job["id"])
        self.assertEqual((await call(client, "revise", **change))["id"], revision["id"])
        self.assertIn("text", await call(client, "get_job", id=revision["id"]))

        score = await call(client, "score", text="Tea is hot.", brief=BRIEF, rules_only=True)
        self.assertIn("length", [gate["name"] for gate in score["failed_gates"]])
        await call(client, "feedback", id=job["id"], rating=4)
        stored = self.gateways[0].call(f"/v1/jobs/{job['id']}?workspace=acme")["feedback"]
        self.assertEqual([it["rating"] for it in stored], [None, 4])
        approval = {"id": job["id"], "edited": "Prices fell 47%.", "approved": True}
        held = await call(client, "feedback", **approval)
        self.assertEqual(held["doubts"][0]["reason"], "no source has 47%")
        self.assertNotIn("approved", held)
        self.assertTrue(held["remarks"])
        self.assertTrue((await call(client, "feedback", **approval))["approved"])

        for query in ["", "tea"]:
            found = await call(client, "search_jobs", query=query)
            self.assertIn(job["id"], [it["id"] for it in found["jobs"]])
        found = await call(client, "search_library", query="tea terraces")
        self.assertEqual(found["passages"][0]["text"], NOTES)
        self.assertEqual((await call(client, "topics", cached=True))["topics"], [])

        self.model.may_draft.clear()
        unwanted = await call(client, "write", brief=f"{brief}, unwanted", wait_seconds=0)
        ended = await call(client, "cancel_job", id=unwanted["id"])
        self.model.may_draft.set()
        self.assertEqual(ended["status"], "cancelled")
        again = await call(client, "write", brief=f"{brief}, unwanted")
        self.assertNotEqual(again["id"], unwanted["id"])

    async def test_it_refuses_what_the_api_refuses_and_any_path(self):
        notes = self.folder / "notes.md"
        notes.write_text(NOTES)
        async with self.client("auto") as client:
            self.assertNotIn('"path"', (await client.list_tools()).model_dump_json())
            for tool, arguments, remedy in [
                ("write", {"brief": BRIEF, "sources": [{"path": str(notes)}]}, "`text`"),
                ("write", {"brief": BRIEF, "sources": [{"url": notes.as_uri()}]}, "http"),
                ("write", {"brief": BRIEF, "workspace": "default"}, "its own: acme"),
                ("write", {"brief": BRIEF, "length": 100}, "`words`"),
                ("feedback", {"id": "0", "rating": 9}, "from 1 to 5"),
            ]:
                self.assertIn(remedy, await refusal(client, tool, **arguments))

        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        # A request that is refused unread may cost its connection.
        accept = {"Accept": "application/json, text/event-stream", "Connection": "close"}
        token = {"Authorization": f"Bearer {self.token}"}
        async with httpx2.AsyncClient(headers=accept, trust_env=False) as http:
            for headers, status in [
                (token, 200),
                (token | {"Host": "inkloop.example"}, 200),
                ({}, 401),
                ({"Authorization": "Bearer wrong"}, 401),
                (token | {"Origin": "https://other.example"}, 403),
            ]:
                url = f"{self.gateways[1].url}/mcp"
                reply = await http.post(url, json=listing, headers=headers)
                self.assertEqual(reply.status_code, status, headers)
