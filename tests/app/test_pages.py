import re

import pytest

from backprop_playground.app.pages import PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_loads_only_files_that_exist_by_relative_addresses(client, page):
    answer = client.get(f"/{page.path}")
    assert answer.status_code == 200
    addresses = set(re.findall(r'(?:href|src)="([^"#]+)"', answer.text))
    assert not [address for address in addresses if re.match(r"/|\w+:", address)]
    for address in addresses:
        if address.startswith("static/"):
            assert client.get(f"/{address}").status_code == 200, address


def test_browsers_check_each_file_again(client):
    first = client.get("/static/shared/api.js")
    assert first.headers["cache-control"] == "no-cache"
    again = client.get("/static/shared/api.js", headers={"If-None-Match": first.headers["etag"]})
    assert again.status_code == 304
