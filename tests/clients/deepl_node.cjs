// DeepL's Node client, unchanged. check_clients.py runs this and reads the translated document.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const deepl = require("deepl-node");

const [serverUrl, key, wordFile, translatedWordFile] = process.argv.slice(2);
// Without an address, the client would call DeepL.
assert.equal(new URL(serverUrl).hostname, "127.0.0.1");
// No retries, which would hide a passing 5xx.
const connect = (authKey) => new deepl.DeepLClient(authKey, { serverUrl, maxRetries: 0 });
const client = connect(key);
console.log(`deepl-node ${require("deepl-node/package.json").version}, Node ${process.version}`);

const CAR = "The car is blue.";
const terms = (entries) => new deepl.GlossaryEntries({ entries });
const dictionary = (targetLangCode, entries) => ({
  sourceLangCode: "en",
  targetLangCode,
  entries: terms(entries),
});
const translated = async (text, target, options) =>
  (await client.translateText(text, "en", target, options)).text;
const codes = (languages) => languages.map((each) => each.code).sort();
const names = (glossaries) => glossaries.map((each) => each.name);

test("text", async () => {
  const results = await client.translateText(["The house is red.", CAR], null, "de");
  assert.deepEqual(
    results.map((each) => [each.text, each.detectedSourceLang, each.billedCharacters]),
    [
      ["Das Haus ist rot.", "en", 17],
      ["Das Auto ist blau.", "en", 16],
    ],
  );
  assert.equal((await client.getUsage()).anyLimitReached(), false);
});

test("tags", async () => {
  const options = { tagHandling: "xml", nonSplittingTags: ["b", "i"], ignoreTags: ["keep"] };
  assert.equal(
    await translated("The <b>house</b> is red.", "de", options),
    "Das <b>Haus</b> ist rot.",
  );
  assert.match(
    await translated("The <keep>house</keep> is red.", "de", options),
    /<keep>house<\/keep> ist rot/,
  );
});

test("errors", async () => {
  await assert.rejects(connect("wrong").translateText(CAR, "en", "de"), deepl.AuthorizationError);
  await assert.rejects(translated(CAR, "ja"), /Bad request, message: /);
});

test("languages", async () => {
  assert.deepEqual(codes(await client.getSourceLanguages()), ["en"]);
  const targets = await client.getTargetLanguages();
  assert.deepEqual(codes(targets), ["de", "fr", "ro"]);
  assert.deepEqual(
    targets.find((each) => each.code === "de"),
    { code: "de", name: "German", supportsFormality: false },
  );
  const pairs = await client.getGlossaryLanguagePairs();
  assert.deepEqual(pairs.map((each) => `${each.sourceLang}-${each.targetLang}`).sort(), [
    "en-de",
    "en-fr",
    "en-ro",
  ]);
  assert.deepEqual(await client.getLanguagesForResource("write"), []);
});

test("a v2 glossary", async () => {
  const entries = { car: "Fahrzeug", "front door": "Haustür" };
  const glossary = await client.createGlossary("Second", "en", "de", terms(entries));
  assert.deepEqual(
    [glossary.ready, glossary.sourceLang, glossary.targetLang, glossary.entryCount],
    [true, "en", "de", 2],
  );
  assert.ok(Math.abs(glossary.creationTime - Date.now()) < 600_000, `${glossary.creationTime}`);
  assert.deepEqual(await client.getGlossary(glossary.glossaryId), glossary);
  assert.ok(names(await client.listGlossaries()).includes("Second"));
  assert.deepEqual((await client.getGlossaryEntries(glossary)).entries(), entries);
  assert.match(await translated(CAR, "de", { glossary }), /Fahrzeug ist blau/);

  await client.deleteGlossary(glossary);
  assert.ok(!names(await client.listGlossaries()).includes("Second"));
  await assert.rejects(client.getGlossary(glossary.glossaryId), deepl.GlossaryNotFoundError);
});

test("two glossaries at once, one from CSV", async () => {
  const csv = Buffer.from('car,Fahrzeug\n"yes, please","ja, bitte"');
  const first = await client.createGlossaryWithCsv("CSV", "en", "de", csv);
  assert.deepEqual((await client.getGlossaryEntries(first)).entries(), {
    car: "Fahrzeug",
    "yes, please": "ja, bitte",
  });
  const second = await client.createGlossary("TSV", "en", "de", terms({ house: "Gebäude" }));
  assert.match(
    await translated("The car is behind the house.", "de", { glossaryIds: [first, second] }),
    /Fahrzeug.*Gebäude/,
  );
});

test("a v3 glossary", async () => {
  const glossary = await client.createMultilingualGlossary("Third", [
    dictionary("de", { car: "Fahrzeug" }),
    dictionary("fr", { car: "véhicule" }),
  ]);
  const stored = () => client.getMultilingualGlossary(glossary.glossaryId);
  const targets = async () => (await stored()).dictionaries.map((each) => each.targetLangCode);
  const entries = async (target) =>
    (await client.getMultilingualGlossaryDictionaryEntries(glossary, "en", target)).entries.entries();
  assert.deepEqual(await stored(), glossary);
  assert.deepEqual((await targets()).sort(), ["de", "fr"]);
  assert.ok(names(await client.listMultilingualGlossaries()).includes("Third"));
  assert.deepEqual(await entries("fr"), { car: "véhicule" });
  assert.match(await translated(CAR, "de", { glossary }), /Fahrzeug/);
  assert.match(await translated(CAR, "fr", { glossary }), /véhicule/);

  // An update merges. The first is sent as a form, and the second as JSON.
  await client.updateMultilingualGlossaryDictionary(glossary, dictionary("de", { house: "Bau" }));
  assert.deepEqual(await entries("de"), { car: "Fahrzeug", house: "Bau" });
  await client.updateMultilingualGlossary(glossary, {
    dictionaries: [dictionary("de", { house: "Gebäude" })],
  });
  assert.deepEqual(await entries("de"), { car: "Fahrzeug", house: "Gebäude" });
  assert.equal((await client.updateMultilingualGlossaryName(glossary, "New")).name, "New");

  const replacement = dictionary("de", { car: "Automobil" });
  assert.deepEqual(await client.replaceMultilingualGlossaryDictionary(glossary, replacement), {
    sourceLangCode: "en",
    targetLangCode: "de",
    entryCount: 1,
  });
  assert.deepEqual(await entries("de"), { car: "Automobil" });
  assert.match(await translated(CAR, "de", { glossary }), /Automobil/);

  await client.deleteMultilingualGlossaryDictionary(glossary, "en", "fr");
  assert.deepEqual(await targets(), ["de"]);
  await client.deleteMultilingualGlossary(glossary);
  await assert.rejects(stored(), deepl.GlossaryNotFoundError);
});

test("a Word document with a glossary", async () => {
  const glossary = await client.createGlossary("Word", "en", "de", terms({ car: "Fahrzeug" }));
  const status = await client.translateDocument(wordFile, translatedWordFile, "en", "de", {
    glossary,
    timeoutMs: 120_000,
  });
  assert.equal(status.status, "done");
  assert.ok(status.billedCharacters > 0, `${status.billedCharacters} billed characters`);
});
