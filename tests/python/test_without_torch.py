def test_only_the_bridge_needs_pytorch(run_script):
    output = run_script("""
        import sys
        assert "torch" not in sys.modules
        sys.modules["torch"] = None
        try:
            import opyard.torch
        except ModuleNotFoundError as error:
            print(error)
    """)
    assert output.startswith("opyard.torch needs PyTorch")
