%% SPDX-License-Identifier: GPL-2.0
%% Compiled code, built-in functions and the garbage collector.
-mode(compile).

step(Round) ->
    Words = [integer_to_binary(I * Round rem 211) || I <- lists:seq(1, 100)],
    map_size(maps:from_keys(lists:sort(Words), Round)).

main(_) ->
    Add = fun(Round, Sum) -> Sum + step(Round) end,
    io:format("~p~n", [lists:foldl(Add, 0, lists:seq(1, 40000))]).
