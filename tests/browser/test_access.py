import re
import resource
from pathlib import Path

import psutil
from playwright.sync_api import expect

from exoveil_app.access import Role, owner
from exoveil_app.storage import workspace
from exoveil_app.widgets import frame
from exoveil_app.workflows.team import backups, membership
from exoveil_app.workflows.vetting import labelling
from tests.browser import driving
from tests.db.contents import contents
from tests.running import invited
from tests.stars import fill_queue

PAGES = {title: (Path(file).stem, role) for file, (title, role) in frame.PAGES.items()}
PAGES["Search"] = ("", PAGES["Search"][1])
MARKUP = "**v** <img src=//x.invalid> ![](//x.invalid) :red[1]"


def refusal(page):
    return driving.refusal(page)


def navigation(page):
    return page.get_by_test_id("stTopNavLink")


def open_to(role):
    return [title for title, (_, needs) in PAGES.items() if role >= needs]


def assert_shut_out_of_every_page(page, address):
    sockets = []
    page.on("websocket", sockets.append)
    for path, _ in PAGES.values():
        assert page.goto(f"{address}/{path}?candidate=1").status == 401
        expect(page.get_by_role("heading")).to_have_text(["Sign in"])
    assert sockets == []


def test_a_lead_invites_and_revokes_and_nobody_else_gets_in(browser, page, team_address, sign_in):
    fill_queue(2)
    assert_shut_out_of_every_page(page, team_address)

    lead = sign_in("lead-1", Role.LEAD, "team")
    lead.get_by_role("textbox", name="Name").fill(MARKUP)
    driving.press(lead, "Invite")
    expect(lead.get_by_role("img", name="QR code")).to_be_visible()
    link = lead.get_by_role("dialog").get_by_test_id("stCode").inner_text()
    driving.close_dialog(lead)
    expect(navigation(lead)).to_have_text(open_to(Role.LEAD))
    row = lead.locator("[class*=st-key-person-]").filter(has_text=MARKUP)
    expect(row).to_contain_text("Invited")
    driving.press(lead, "Back up now")
    expect(lead.get_by_text("The latest is from")).to_be_visible()
    (backup,) = backups.listed(by=owner())
    expect(lead.get_by_test_id("stCode")).to_contain_text(backup.name)

    page.goto(link)
    seen = driving.wait_for_candidate(page)
    expect(page.locator(".signed-in")).to_contain_text(MARKUP)
    expect(navigation(page)).to_have_text(open_to(Role.VETTER))
    page.keyboard.press("p")
    waiting = driving.wait_for_candidate(page, other_than=seen)
    assert [vote.vetter for vote in labelling.history(seen)] == [MARKUP]
    page.reload()
    assert driving.wait_for_candidate(page) == waiting
    assert link.rpartition("/")[2] not in page.url + page.content()
    assert "exoveil" not in page.evaluate("document.cookie")

    row.get_by_role("button", name="Revoke").click()
    driving.press(lead, "Revoke now")
    expect(row).to_contain_text("Revoked")
    page.keyboard.press("p")
    expect(refusal(page).first).to_contain_text("signed out")
    assert list(labelling.history(waiting)) == []
    assert page.goto(link).status == 401
    assert_shut_out_of_every_page(page, team_address)

    row.get_by_role("button", name="Let back in").click()
    expect(lead.get_by_role("dialog")).to_contain_text("lets them back in, as a vetter")
    driving.press(lead, "Make a new link")
    page.goto(lead.get_by_role("dialog").get_by_test_id("stCode").inner_text())
    driving.wait_for_candidate(page)
    driving.close_dialog(lead)
    row.get_by_role("button", name="Vetter").click()
    lead.get_by_role("dialog").get_by_text("Viewer", exact=True).click()
    driving.press(lead, "Save")
    expect(row.get_by_role("button", name="Viewer")).to_be_visible()
    driving.settle(lead)
    page.keyboard.press("p")
    expect(refusal(page).first).to_contain_text("you are a viewer")
    assert list(labelling.history(waiting)) == []
    page.reload()
    expect(navigation(page)).to_have_text(open_to(Role.VIEWER))
    driving.press(page, "Sign out")
    expect(page.get_by_role("heading")).to_have_text(["Sign in"])

    # An open dialog reruns without its page.
    row.get_by_role("button", name="New link").click()
    expect(lead.get_by_role("dialog")).to_be_visible()
    driving.settle(lead)
    invited("lead-2", Role.LEAD)
    membership.change_role("lead-1", Role.VETTER, by=owner())
    driving.press(lead, "Make a new link")
    expect(refusal(lead)).to_contain_text("needs a lead")
    expect(lead.get_by_text(MARKUP)).to_have_count(0)


def test_a_viewer_changes_nothing_on_any_page(sign_in, team_address):
    fill_queue(2)
    page = sign_in("viewer-1", Role.VIEWER)
    expect(page).to_have_url(re.compile("/candidates"))
    expect(navigation(page)).to_have_text(open_to(Role.VIEWER))
    before = contents(workspace.database())
    for title, (path, needs) in PAGES.items():
        if needs > Role.VIEWER and path:
            page.goto(f"{team_address}/{path}")
            expect(refusal(page)).to_contain_text("you are a viewer")
            expect(page.get_by_test_id("stMain").get_by_role("button")).to_have_text(["Sign out"])
        elif path:
            press_everything(page, title)
    assert contents(workspace.database()) == before


def press_everything(page, title):
    def show():
        navigation(page).filter(has_text=title).dispatch_event("click")  # also behind a dialog
        expect(page).to_have_title(f"{title} · ExoVeil")
        expect(page.locator("[data-testid=stMain] :is(h1, h2, h3)").first).to_be_visible()
        driving.settle(page)

    show()
    buttons = page.locator("[data-testid=stButton], [data-testid=stFormSubmitButton]")
    buttons = buttons.locator("button:enabled:visible")
    for name in buttons.all_inner_texts():
        for button in buttons.filter(has_text=name.split("\n")[-1]).all()[:1]:
            button.dispatch_event("click")
            driving.settle(page)
            show()


def test_a_full_disk_and_a_restore_are_told_on_the_desk(page, address):
    fill_queue(2)
    backup = backups.back_up(by=owner())
    page.goto(f"{address}/vet")
    seen = driving.wait_for_candidate(page)
    driving.settle(page)
    port = f"--port={address.rpartition(':')[2]}"
    (server,) = [child for child in psutil.Process().children() if port in child.cmdline()]
    limits = server.rlimit(resource.RLIMIT_FSIZE)

    server.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    page.keyboard.press("p")
    expect(refusal(page).first).to_contain_text("disk is full")
    server.rlimit(resource.RLIMIT_FSIZE, limits)
    assert list(labelling.history(seen)) == []

    page.reload()
    assert driving.wait_for_candidate(page) == seen
    page.keyboard.press("p")
    following = driving.wait_for_candidate(page, other_than=seen)
    backups.restore(backup, by=owner())
    page.keyboard.press("p")
    expect(
        page.get_by_text(re.compile("backup (was|has just been) restored")).first
    ).to_be_visible()
    assert [*labelling.history(seen), *labelling.history(following)] == []
