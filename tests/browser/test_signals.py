import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import press, settle


def test_pasted_and_uploaded_tables_are_scored_explained_and_downloaded(page, address, tmp_path):
    page.goto(f"{address}/signals")
    reasons = page.locator(".st-key-reasons")
    press(page, "Try an example")
    expect(reasons).to_contain_text("needs a body of 2.6 Earth radii")
    settle(page)

    page.get_by_label("Paste a table").fill("period,duration,depth_ppm\n3,2,500")
    press(page, "Score these signals")
    expect(page.get_by_text("name one duration_hours or duration_days")).to_be_visible()
    expect(reasons).to_have_count(0)

    table = tmp_path / "mine.csv"
    table.write_text("Name;Period (d);Duration (h);Depth (%);Rstar\n**a**;2,1;4,8;14,8;1,4\n")
    page.locator("input[type=file]").set_input_files(table)
    expect(reasons).to_contain_text("**a**: consistency < 0.01")
    settle(page)
    with page.expect_response("**/receipts/*"):
        press(page, "Score these signals")
    settle(page)
    expect(reasons).to_contain_text("**a**: consistency < 0.01")
    with page.expect_download() as download:
        press(page, "Download with reasons")
    assert "59 Earth radii" in pd.read_csv(download.value.path())["reasons"][0]
