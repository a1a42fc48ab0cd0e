-- SPDX-License-Identifier: GPL-2.0
create table t as with recursive n(i) as (select 1 union all select i+1 from n where i<600000) select i, hex(i*2654435761%1000003) h, i%97 g from n;
create index th on t(h);
select count(*) from t a join t b on a.h=b.h and a.g<b.g;
select max(s) from (select sum(i) over (partition by g order by h) s from t);
