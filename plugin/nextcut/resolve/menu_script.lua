-- Written by `nextcut install resolve`.
-- Exports the current timeline for nextcut's home page, or imports nextcut's latest result.
-- It keeps within what the free Resolve 21.1 allows: it opens no file and starts no program.

local job, place = nil, nil

local MAX_NAME_BYTES = 150
local RESULT_NAME = "nextcut result"

-- Returns a name that is valid for a file on every system.
local function file_name(text)
    -- Patterns such as %c depend on the locale, and could match a part of a UTF-8 letter.
    local name = text:gsub('[\1-\31<>:"/\\|?*]', " "):gsub(" +", " "):gsub("^[ .]+", "")
    if #name > MAX_NAME_BYTES then
        name = name:sub(1, MAX_NAME_BYTES):gsub("[\192-\255][\128-\191]*$", "")
    end
    return name
end

local function export_timeline(application, project)
    local timeline = project:GetCurrentTimeline()
    if not timeline then
        return "Open a timeline first."
    end
    local name = file_name(project:GetName() .. " - " .. timeline:GetName())
    local path = place .. name .. ".otio"
    if not timeline:Export(path, application.EXPORT_OTIO, application.EXPORT_NONE) then
        return "Resolve could not write " .. path .. ". Run `nextcut install resolve` again."
    end
    return "Exported " .. timeline:GetName() .. ". Go on in nextcut's home page."
end

-- Resolve refuses to import a timeline under a name that is taken.
local function unused_name(project)
    local taken = {}
    for index = 1, project:GetTimelineCount() do
        taken[project:GetTimelineByIndex(index):GetName()] = true
    end
    local name, number = RESULT_NAME, 1
    while taken[name] do
        number = number + 1
        name = RESULT_NAME .. " " .. number
    end
    return name
end

local function import_result(_, project)
    local options = { timelineName = unused_name(project), importSourceClips = true }
    local timeline = project:GetMediaPool():ImportTimelineFromFile(place, options)
    if not timeline then
        return "Resolve could not import " .. place .. ". Write a Resolve timeline from "
            .. "nextcut's page first, and check that its footage has not moved."
    end
    project:SetCurrentTimeline(timeline)
    return "Imported " .. timeline:GetName() .. "."
end

local function run()
    local application = resolve or (app and app:GetResolve()) or (bmd and bmd.scriptapp("Resolve"))
    if not application then
        return "Run this from Resolve's Workspace > Scripts menu."
    end
    local project = application:GetProjectManager():GetCurrentProject()
    if not project then
        return "Open a project first."
    end
    local jobs = { export = export_timeline, import = import_result }
    return jobs[job](application, project)
end

print("nextcut: " .. run())
