// Start the page. The video's controls come first, since the stage gets the room that they leave.

import "./video.js";
import "./panel.js";
import "./stage.js";
import "./overlay.js";
import "./keys.js";
import { get } from "./api.js";
import { byId, notify } from "./dom.js";
import { reload } from "./list.js";

await reload();
const run = await get("run");
byId("run").textContent = run.name;
for (const folder of run.folders) byId("filters").elements.folder.add(new Option(folder, folder));
if (run.unused) {
  notify(`The decisions on ${run.unused} of the files reviewed earlier are not shown: they have changed or left the run.`);
}
