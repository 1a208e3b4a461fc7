"""The Team page's parts."""

from urllib.parse import urlsplit

import streamlit as st

from db.tables.people import Person
from exoveil_app import settings
from exoveil_app.access import Actor, Role
from exoveil_app.figures import qr_codes
from exoveil_app.server import addresses, oidc
from exoveil_app.widgets import actions, frame
from exoveil_app.widgets.addresses import link
from exoveil_app.widgets.signing_in import actor
from exoveil_app.workflows.team import membership

ROLES = {
    Role.VIEWER: "Looks at candidates, rounds and models.",
    Role.VETTER: "Also votes, and searches stars and uploaded files.",
    Role.LEAD: "Also invites, runs rounds and surveys, decides, and promotes models.",
}


def how_to_start() -> None:
    st.write(
        "You are working alone on this computer, so there is no sign-in. To let others in, stop "
        "the app and start it for the network. It prints your link, and you invite them here."
    )
    st.code("exoveil app --team", language=None)


def invitation_form() -> None:
    with st.form("invite", clear_on_submit=True):
        name = st.text_input(
            "Name", max_chars=membership.LONGEST_NAME, placeholder="Shown with votes"
        )
        email = ""
        if oidc.providers():
            email = st.text_input("Email", placeholder="Optional: to sign in without the link")
        role = st.radio("Role", ROLES, 1, _role_name, captions=list(ROLES.values()))
        if actions.button("Invite", submits=True, icon=":material/person_add:", type="primary"):
            with frame.refusals_shown():
                _invited(membership.invite(name, role, email=email, by=actor()))


def people(me: Actor) -> None:
    with st.container(gap="xsmall"):
        for person in sorted(membership.everyone(by=me), key=lambda person: person.revoked):
            _row(person, is_me=person.id == me.person_id)
        if len(membership.members(at_least=Role.VETTER)) > 1:
            link(frame.ROUNDS, "Give them a round", "how_to_vote")


def _row(person: Person, *, is_me: bool) -> None:
    key = f"person-{person.id}"
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=key):
        with st.container(gap=None):
            st.text(f"{person.name} (you)" if is_me else person.name)
            if person.email:
                st.text(person.email)
            st.caption(membership.status(person).capitalize())
        if not person.revoked:
            choice = f"role-{person.id}"
            st.session_state[choice] = Role(person.role)
            st.selectbox(
                "Role",
                ROLES,
                format_func=_role_name,
                key=choice,
                on_change=_change_role,
                args=[person.name, choice],
                disabled=is_me,
                label_visibility="collapsed",
                width=120,
            )
        if st.button("New link", icon=":material/qr_code:", key=f"link-{person.id}"):
            _replace_link(person.name, is_me=is_me)
        if not person.revoked and st.button("Revoke", key=f"revoke-{person.id}", disabled=is_me):
            _revoke(person.name)


def _role_name(role: Role) -> str:
    return role.name.capitalize()


def _change_role(name: str, choice: str) -> None:
    with frame.refusals_shown():
        membership.change_role(name, st.session_state[choice], by=actor())


@st.dialog("Invited", on_dismiss="rerun")
def _invited(invitation: membership.Invitation) -> None:
    _show_link(invitation)


@st.dialog("New link", on_dismiss="rerun")
def _replace_link(name: str, *, is_me: bool) -> None:
    with (question := st.empty()).container():
        st.text(f"The old link of {name} stops working, and every browser of theirs is signed out.")
        if is_me:
            st.text("That includes this browser, so open the new link before you close it.")
        confirmed = actions.button("Make a new link", about=name, type="primary")
    if confirmed:
        with question.container(), frame.refusals_shown():
            _show_link(membership.new_link(name, by=actor()))


@st.dialog("Revoke")
def _revoke(name: str) -> None:
    st.text(f"{name} is signed out at once, and their link stops working. Their votes stay.")
    if actions.button("Revoke now", about=name, type="primary"):
        with frame.refusals_shown():
            membership.revoke(name, by=actor())
            st.rerun()


def _show_link(invitation: membership.Invitation) -> None:
    url = invitation.link(_server())
    st.text(f"For {invitation.actor.name} alone: whoever opens it signs in under that name.")
    with st.container(horizontal_alignment="center"):
        st.image(qr_codes.as_svg(url), width=300, alt="The link as a QR code")
    st.code(url, language=None, wrap_lines=True)
    st.caption("It works on any number of devices, and is shown only now.")
    if addresses.is_loopback(urlsplit(url).hostname):
        st.warning(
            "This address leads here only from the server itself, or through an SSH tunnel. To "
            "serve the network, start ExoVeil without `--address`; behind a proxy, give `--url`."
        )


def _server() -> str:
    """The address by which the lead came, unless only this computer can use that."""
    mine = urlsplit(st.context.url or "//localhost")
    if settings.public_url() or addresses.is_loopback(mine.hostname):
        return addresses.of_the_team()
    return f"{mine.scheme}://{mine.netloc}{addresses.base_path()}"
