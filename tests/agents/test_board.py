"""What the board shows of a real CLI."""

from tests.agents.script import Answer, Hold, Plan, Shell


def test_the_checklist_of_a_new_session_appears_advances_and_clears(user):
    first, second = Hold(), Hold()
    user.ask(
        user.new(),
        "Fix the tax rounding",
        Plan({"Round the tax": "in_progress", "Write tests": "pending"}),
        first,
        Plan({"Round the tax": "completed", "Write tests": "in_progress"}),
        second,
        Plan({"Round the tax": "completed", "Write tests": "completed"}),
        Answer("The tax is rounded."),
    )
    id = user.session("Fix the tax rounding")["id"]

    with user.board():
        user.see("▶ Round the tax")
        user.see("• Write tests")
        user.see_state(id, "working")

        first.release()
        user.see("✓ Round the tax")
        user.see("▶ Write tests")

        second.release()
        user.see_state(id, "idle")
        user.editor.see_no("✓ Round the tax")


def test_an_approval_prompt_shows_as_waiting_until_it_is_answered(user, cli, repo):
    terminal, thinking = user.new(), Hold()
    user.ask(terminal, "Fix the tax rounding", Shell("touch approved"), thinking)
    id = user.session("Fix the tax rounding")["id"]
    with user.board():
        user.see_state(id, cli.waiting_reason)

    user.editor.command("wincmd t | LoomNext")
    terminal.until(lambda: terminal.has_keyboard, ":LoomNext")
    user.approve(terminal)

    terminal.until(thinking.reached.is_set, "the command's result")
    assert (repo / "approved").exists()
    with user.board():
        user.see_state(id, "working")


def test_a_killed_agent_shows_as_stopped_and_resumes_from_the_picker_with_its_history(user):
    terminal = user.new()
    user.converse(terminal, "Fix the tax rounding", "The tax is rounded.")
    user.ask(terminal, "Now the discounts", Hold())
    id = user.session("Now the discounts")["id"]
    with user.board():
        user.see_state(id, "working")
        terminal.kill()
        user.see_state(id, "stopped")

    resumed = user.resume_from_picker("rounding", id)
    with user.board():
        user.see_state(id, "idle")  # The turn that was cut off has no end in the transcript.
    request = user.converse(resumed, "Where were we", "At the discounts.")

    assert "Fix the tax rounding" in request
    assert "The tax is rounded." in request
    assert user.session("At the discounts.")["id"] == id


def test_after_clearing_the_new_session_is_the_one_shown_and_focused(user, cli):
    terminal = user.new()
    user.converse(terminal, "Fix the tax rounding", "The tax is rounded.")
    old = user.session("Fix the tax rounding")["id"]

    terminal.submit(cli.clear_command)
    if cli.clear_question:
        terminal.see(cli.clear_question)
        terminal.press_enter()
    terminal.until(lambda: "The tax is rounded." not in user.editor.text(), "a clear screen")
    user.ask(terminal, "Now the discounts", Shell("touch approved"))
    new = user.session("Now the discounts")["id"]

    assert new != old
    with user.board():
        user.see_state(new, cli.waiting_reason)
        assert "idle" not in user.editor.text()
    user.editor.command(f"wincmd t | LoomResume {new}")
    terminal.until(lambda: terminal.has_keyboard, "the focus")


def test_an_agent_started_by_hand_before_loom_was_used_shows_as_waiting(user, cli):
    terminal = user.start_by_hand()
    user.ask(terminal, "Fix the tax rounding", Shell("touch approved"))
    terminal.see(cli.approval_text)
    user.editor.command("tabfirst")

    with user.board():
        user.see_state(user.session("Fix the tax rounding")["id"], cli.waiting_reason)
    user.editor.command("LoomNext")
    terminal.until(lambda: terminal.has_keyboard, ":LoomNext")


def test_two_agents_in_one_directory_each_have_their_own_state(user, cli, api):
    launched, thinking = user.new(), Hold()
    user.ask(launched, "Fix the tax rounding", thinking)
    launched.until(thinking.reached.is_set, "the model")
    by_hand = user.start_by_hand()
    user.ask(by_hand, "Now the discounts", Shell("touch approved"), Answer("The discounts are in."))
    tax, discounts = user.session("Fix the tax rounding")["id"], user.session("Now the discounts")["id"]
    with user.board():
        user.see_state(discounts, cli.waiting_reason)
        user.see_state(tax, "working")

    user.approve(by_hand)
    by_hand.see("The discounts are in.")
    api.script(Shell("touch also-approved"))
    thinking.release()

    with user.board():
        user.see_state(tax, cli.waiting_reason)
        user.see_state(discounts, "idle")
