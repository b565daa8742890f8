"""A read-only server with a password, on a machine that has no model."""

import httpx
import pytest
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from tests.ui.served import choose_photos, expect_first, open_tab, search_words, serving

LOGIN = {"username": "anyone", "password": "pass:wörd"}


def test_what_works_without_a_model_and_what_shutdown_deletes(visit, balloon, tmp_path):
    (tmp_path / "empty").mkdir()
    variables = {"FUSION_MODEL": tmp_path / "empty", "FUSION_PASSWORD": LOGIN["password"]}
    with serving(tmp_path, "--read-only", **variables) as server:
        assert httpx.get(f"{server.url}/report?name=CEN15FA316").status_code == 401
        client = Client(server.url, httpx_kwargs={"auth": tuple(LOGIN.values())}, verbose=False)
        assert client.predict(text="N252G", api_name="/search")["results"][0]["id"] == "CEN15FA316"
        with pytest.raises(Exception, match="not an open_clip model folder"):
            client.predict(photos=[handle_file(balloon("api.png"))], api_name="/search")
        client.close()

        page = visit(server, http_credentials=LOGIN)
        expect(page.locator("#status")).to_contain_text("FUSION_MODEL")
        expect(page.locator("#status")).not_to_contain_text("Errno")
        expect_first(page, "helicopter")
        search_words(page, "N252G")
        expect_first(page, "CEN15FA316")
        page.get_by_role("button", name="More like this").first.click()
        expect(page.locator(".summary")).to_contain_text("Reports like")
        choose_photos(page, balloon("mine.png"))
        expect(page.locator("#matches")).to_contain_text("The photos were not used")

        tab = open_tab(page, "Library")
        expect(tab.locator(".listing li")).to_have_count(20)
        expect(tab.locator("[data-drop], [data-action=remove]")).to_have_count(0)

        assert server.uploads("mine.png")
        server.process.terminate()
        server.process.wait()
        assert not list((tmp_path / "temporary").glob("aerofusion-uploads*"))
