from tests.support import FAMILY, needs_posix, on_a_terminal


def review(project, **variables):
    return on_a_terminal(project, "apply", "--dry-run", *FAMILY, **variables)


def test_the_changed_words_stand_out(project):
    screen = review(project.write({"a.h": "int a = PT_A;\n"}))
    assert "\x1b[31m\x1b[7mPT_A\x1b[0m" in screen
    assert "\x1b[32m\x1b[7mPD_A\x1b[0m" in screen


def test_no_color_is_honoured(project):
    screen = review(project.write({"a.h": "int a = PT_A;\n"}), NO_COLOR="1")
    assert "int a = PD_A;" in screen
    assert "\x1b" not in screen


def test_only_a_long_review_is_paged(project):
    pager = "sed s/^/paged:/"
    assert "paged:" not in review(project.write({"a.h": "PT_A\n"}), PAGER=pager)
    assert "paged:" in review(project.write({"a.h": "PT_A\n" * 50}), PAGER=pager)


@needs_posix
def test_source_text_stays_text(project):
    project.write({"\x1b[2J.h": "PT_A // [bold]x[/bold] \x1b]0;title\x07 :smile:\n"})
    for screen in (review(project, NO_COLOR="1"), project.run("check", *FAMILY).text):
        assert "\x1b" not in screen
        assert "\\x1b[2J.h" in screen
    assert "[bold]x[/bold] \\x1b]0;title\\x07 :smile:" in review(project, NO_COLOR="1")


def test_the_summary_folds_renames_and_points_to_the_rest(project):
    summary = project.copy_fixtures().run("apply", "--dry-run").err
    assert summary.count("PT_REGISTER_KERNEL -> PD_REGISTER_KERNEL ") == 1
    for title in ("moved-aside names", "strings", "pastes", "build files", "inserted code"):
        assert title in summary.partition("Worth a look")[2]
