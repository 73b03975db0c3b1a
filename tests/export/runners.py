"""Each compiles or runs generated code, and gives every row's predictions, and then any std."""

import shutil
import subprocess

import numpy as np
import pytest


def execute(folder, files, *commands, stdin=""):
    if not shutil.which(commands[0][0]):
        pytest.skip(f"{commands[0][0]} is not installed")
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    for command in commands:
        result = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    return np.array(result.stdout.split(), dtype=float)


def as_text(rows):
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist())


def run_python(source, rows, n_outputs, folder, std=False):
    namespace = {}
    exec(compile(source.encode(), "net.py", "exec"), namespace)
    return np.ravel([namespace["net"](row) for row in rows.tolist()])


def run_c(source, rows, n_outputs, folder, std=False):
    more = f", y + {n_outputs}" * std
    main = f"""#include <stdio.h>
    void net(const double *x, double *y{", double *std" * std});
    int main(void) {{
        double x[{rows.shape[1]}], y[{n_outputs * (1 + std)}];
        for (;;) {{
            for (int i = 0; i < {rows.shape[1]}; i++) if (scanf("%lf", x + i) != 1) return 0;
            net(x, y{more});
            for (int k = 0; k < {n_outputs * (1 + std)}; k++) printf("%.17g\\n", y[k]);
        }}
    }}"""
    build = ["cc", "-std=c99", "-Wall", "-pedantic", "-Werror", "net.c", "main.c", "-lm"]
    return execute(
        folder, {"net.c": source, "main.c": main}, build, ["./a.out"], stdin=as_text(rows)
    )


def run_fortran(source, rows, n_outputs, folder, std=False):
    main = f"""double precision :: x({rows.shape[1]}), y({n_outputs}){f", s({n_outputs})" * std}
    do i = 1, {len(rows)}
      read *, x
      call net(x, y{", s" * std})
      print '(es30.17e3)', y{", s" * std}
    end do
    end"""
    build = ["gfortran", "-std=f2008", "-Wall", "-Werror", "net.f90", "main.f90"]
    files = {"net.f90": source, "main.f90": main}
    return execute(folder, files, build, ["./a.out"], stdin=as_text(rows))


def run_matlab(source, rows, n_outputs, folder, std=False):
    outputs = "[y, s]" if std else "[y]"
    script = f"{outputs} = net(load('rows.txt')); printf('%.17g\\n', {outputs}')"
    command = ["octave-cli", "--norc", "--eval", script]
    return execute(folder, {"net.m": source, "rows.txt": as_text(rows)}, command)


RUNNERS = {"python": run_python, "c": run_c, "fortran": run_fortran, "matlab": run_matlab}
