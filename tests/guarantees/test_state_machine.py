from pathlib import Path


def test_random_operations_match_numpy(run_python):
    folder = Path(__file__).parent
    result = run_python(
        f"""
        import runpy, sys
        sys.path.insert(0, {str(folder.parent)!r})
        runpy.run_path({str(folder / "state_machine.py")!r}, run_name="__main__")
        """,
        timeout=150,
    )
    assert result.stdout.strip() == "passed"
