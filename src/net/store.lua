-- The sample that several coordinators share. Every request runs as one atomic call.
--
-- KEYS[1]           origin and server: which generation is current, and where it was made
-- ...:born          the latest process of each site, and the job's shape; outlasts generations
-- ...:ORIGIN:facts  version, sizes, closed
-- ...:ORIGIN:sites  each site's number of reports, that of its last whole one, and its counts
-- ...:ORIGIN:heard  when each site was last heard
-- ...:ORIGIN:sample a set in byte order: stratum, key, site, row
-- ...:ORIGIN:round  for each full stratum, the key that a row must beat
--
-- Numbers of 64 bits come as 20 digits, and are only compared.
local request, server, known, spare = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local born = KEYS[1] .. ':born'
local parts = {'facts', 'sites', 'heard', 'sample', 'round'}
local CLOSED_SECONDS = 3600
local origin

local function key(part) return KEYS[1] .. ':' .. origin .. ':' .. part end
local function fact(name) return tonumber(redis.call('HGET', key('facts'), name)) end
local function now() return redis.call('TIME')[1] end

local function start_over()
  if origin then
    for _, part in ipairs(parts) do redis.call('DEL', key(part)) end
  end
  origin = spare
  redis.call('HSET', KEYS[1], 'origin', origin, 'server', server)
  redis.call('HSET', key('facts'), 'version', 1, 'rows', 0, 'sites', 0)
end

-- A server that has restarted may have gone back in time, and a full one may have evicted a key.
local function is_intact()
  origin = redis.call('HGET', KEYS[1], 'origin')
  return origin and redis.call('HGET', KEYS[1], 'server') == server
    and fact('rows') == redis.call('ZCARD', key('sample'))
    and fact('sites') == redis.call('HLEN', key('sites'))
end

local function cut(stratum, keep)
  local sample = key('sample')
  local count = redis.call('ZLEXCOUNT', sample, '[' .. stratum, '(' .. stratum .. ('\255'):rep(9))
  if count < keep then return end
  local last = redis.call('ZLEXCOUNT', sample, '-', '(' .. stratum) + keep - 1
  if count > keep then redis.call('ZREMRANGEBYRANK', sample, last + 1, last + count - keep) end
  local member = redis.call('ZRANGE', sample, last, last)[1]
  redis.call('HSET', key('round'), stratum, member:sub(#stratum + 1, #stratum + 8))
end

local function add(keep, first)
  local strata = {}
  for i = first, #ARGV do
    local length = math.max(struct.unpack('>I4', ARGV[i]), 1)
    strata[ARGV[i]:sub(1, 3 + length)] = true
    redis.call('ZADD', key('sample'), 0, ARGV[i])
  end
  for stratum in pairs(strata) do cut(stratum, keep) end
end

local function offer(site, process, kind, number, previous, basis, counts, keep)
  local latest = redis.call('HGET', born, site)
  if latest and process < latest then return 'stale' end
  local record = redis.call('HGET', key('sites'), site)
  if process ~= latest then
    if kind ~= 'whole' then return 'gap' end
    redis.call('HSET', born, site, process)
    -- The earlier process's rows have pushed others out, and that cannot be undone.
    if record then start_over() end
    record = nil
  end
  local reached = record and record:sub(1, 20)
  if record and kind == 'ping' then redis.call('HSET', key('heard'), site, now()) end
  if record and number <= reached then return 'repeat' end
  if kind == 'ping' or (kind == 'news' and (previous ~= reached or basis ~= origin)) then
    return 'gap'
  end
  add(tonumber(keep), 13)
  local whole = kind == 'whole' and number or record:sub(21, 40)
  redis.call('HSET', key('sites'), site, number .. whole .. counts)
  redis.call('HSET', key('heard'), site, now())
  redis.call('HSET', key('facts'), 'version', fact('version') + 1,
    'rows', redis.call('ZCARD', key('sample')), 'sites', redis.call('HLEN', key('sites')))
  return 'taken'
end

local function pull(version, state)
  local changed = origin ~= known or fact('version') ~= tonumber(version)
  return {origin, state, changed and fact('version') or 0, now(), redis.call('HGETALL', key('heard')),
    changed and redis.call('HVALS', key('sites')) or {},
    changed and redis.call('ZRANGE', key('sample'), 0, -1) or {}}
end

local function close()
  redis.call('HSET', key('facts'), 'closed', 1)
  for _, part in ipairs(parts) do redis.call('EXPIRE', key(part), CLOSED_SECONDS) end
  redis.call('DEL', KEYS[1], born)
  return 'taken'
end

if request == 'round' then
  if not is_intact() then return {known, 'gap'} end
  return {origin, 'taken', redis.call('HGETALL', key('round'))}
end

-- A finished job stays for a while, for its other coordinators to see.
origin = known
if fact('closed') and fact('rows') == redis.call('ZCARD', key('sample')) then
  return request == 'pull' and pull(ARGV[5], 'closed') or {origin, 'closed'}
end

if not is_intact() or request == 'clear' then start_over() end
if request == 'pull' then return pull(ARGV[5], 'taken') end
local verdict = 'taken'
if request == 'offer' then verdict = offer(unpack(ARGV, 5, 12)) end
if request == 'clear' then redis.call('DEL', born) end
if request == 'close' then verdict = origin == known and close() or 'gap' end
if request == 'shape' then
  redis.call('HSETNX', born, '', ARGV[5])
  return {origin, verdict, redis.call('HGET', born, '')}
end
return {origin, verdict}
