(* SPDX-License-Identifier: GPL-2.0 *)
(* OCaml code, the garbage collector and calls to C, each on its own stack. *)
module Words = Map.Make (String)

let step round =
  List.init 500 (fun i -> "w" ^ string_of_int (i * round mod 211))
  |> List.fold_left (fun words word -> Words.add word round words) Words.empty
  |> Words.cardinal

let () = List.init 6000 step |> List.fold_left ( + ) 0 |> print_int
