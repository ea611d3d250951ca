import os
import subprocess


class Machine:
    """A folder with an awkward name, and an environment that knows nothing of this one."""

    def __init__(self, tmp_path):
        self.folder = tmp_path / "Café de données"
        self.folder.mkdir()
        self.prefix = self.folder / "env"
        self.bin = self.prefix / ("Scripts" if os.name == "nt" else "bin")
        unset = ("OFFLINE_GUARD_LOG", "PYTHONPATH", "COURSE_HOME", "VIRTUAL_ENV")
        self.env = {name: value for name, value in os.environ.items() if name not in unset}
        self.env["JUPYTER_CONFIG_DIR"] = self.env["JUPYTER_DATA_DIR"] = str(tmp_path / "jupyter")

    def run(self, *command, ok=True, **env):
        result = subprocess.run(
            command, cwd=self.folder, env=self.env | env, capture_output=True, encoding="utf-8"
        )
        assert (result.returncode == 0) == ok, result.stdout + result.stderr
        return result.stdout

    def install(self, python, *arguments):
        self.run("uv", "venv", "--seed", "--python", python, self.prefix)
        self.run("uv", "pip", "install", "--python", self.prefix, *arguments)

    def course(self, *arguments, ok=True):
        return self.run(self.bin / "dlt-course", *arguments, ok=ok)
