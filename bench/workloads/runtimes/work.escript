%% SPDX-License-Identifier: GPL-2.0
%% Compiled code, built-in functions and the garbage collector.
-mode(compile).

step(Round) ->
    Words = [integer_to_binary(I * Round rem 211) || I <- lists:seq(1, 500)],
    map_size(maps:from_keys(lists:sort(Words), Round)).

main(_) ->
    io:format("~p~n", [lists:sum([step(Round) || Round <- lists:seq(1, 8000)])]).
