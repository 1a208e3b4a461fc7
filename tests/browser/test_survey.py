from playwright.sync_api import expect

from tests.browser import driving
from tests.surveying import write_folder, write_star


def test_a_folder_is_surveyed_stopped_resumed_and_vetted(page, address, tmp_path):
    folder = write_folder(tmp_path / "**curves**", 12)
    for number in range(20, 26):
        write_star(folder, number, 10.1)
    (folder / "notes.txt").write_text("Not a light curve.")
    page.goto(f"{address}/survey")
    expect(page.get_by_text("No survey yet")).to_be_visible()
    path = page.get_by_role("textbox", name="Folder or table")
    path.fill(str(tmp_path / "missing"))
    driving.press(page, "Start the survey")
    expect(driving.refusal(page)).to_contain_text("no such file or folder")

    path.fill(str(folder))
    page.get_by_text("Options").click()
    page.get_by_role("spinbutton", name="Workers").fill("1")
    driving.press(page, "Start the survey")
    state = page.locator(".st-key-survey-state")
    expect(state).to_contain_text("Running")
    expect(page.get_by_role("button", name="Start the survey")).to_be_disabled()
    state.get_by_role("button", name="Stop").click()
    expect(state).to_contain_text("Stopped")
    driving.press(page, "Resume")
    expect(state).to_contain_text("Finished")

    expect(page.get_by_text("Searched 18 of 18 stars")).to_be_visible()
    expect(page.get_by_text("1 × cannot be read")).to_be_visible()
    expect(page.get_by_text("which is the spacecraft, on day 1693.1")).to_be_visible()
    driving.wait_for_trace(page, "Too many for chance")
    expect(page.get_by_text("Most promising: 3 single dips")).to_be_visible()
    driving.press(page, "Load catalogues")
    expect(page.get_by_text("No catalogue is loaded, so")).to_be_visible()
    driving.close_dialog(page)
    page.get_by_role("link", name="Vet the queue").click()
    assert driving.wait_for_candidate(page)
