# SPDX-License-Identifier: GPL-2.0
"""Parse, copy, pickle, print and compile a module of the standard library."""
import argparse
import ast
import copy
import difflib
import inspect
import json
import pickle

src = inspect.getsource(argparse)
for i in range(15):
    tree = ast.parse(src)
    twin = copy.deepcopy(tree)
    pickle.loads(pickle.dumps(twin))
    text = ast.unparse(twin)
    compile(text, "x", "exec")
    json.loads(json.dumps(ast.dump(tree, indent=1).splitlines()))
    list(difflib.unified_diff(src.splitlines(), text.splitlines()))
