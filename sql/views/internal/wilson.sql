-- One end of Wilson's 95% interval for k hits in n attempts: the lower for side -1, the upper for side 1.
create macro internal.wilson(k, n, side) as
case
    when k = 0 and side < 0 and n > 0 then 0
    when k = n and side > 0 and n > 0 then 1
    when n > 0 then (k + 1.92073 + side * 1.959964 * sqrt(greatest(k * (1 - k / n), 0) + 0.960365)) / (n + 3.84146)
end;
