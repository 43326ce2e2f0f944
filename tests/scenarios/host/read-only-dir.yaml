name: the home in the passwd entry is the run's
requires: [{run: id -un}]
command: [$PYTHON, -c, "import os, pwd; os.mkdir(pwd.getpwuid(os.getuid()).pw_dir + '/.tool')"]
faults:
  - read-only-dir
expect: crash
