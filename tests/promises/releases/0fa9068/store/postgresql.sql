CREATE TABLE public.crossgaze_dictionaries (
    glossary character varying(36) NOT NULL,
    source character varying(16) NOT NULL,
    target character varying(16) NOT NULL,
    term_count integer NOT NULL,
    size bigint NOT NULL,
    terms json NOT NULL
);
CREATE TABLE public.crossgaze_files (
    job character varying(32) NOT NULL,
    fields json,
    content bytea NOT NULL
);
CREATE TABLE public.crossgaze_glossaries (
    id character varying(36) NOT NULL,
    owner character varying(64) NOT NULL,
    name text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.crossgaze_jobs (
    number bigint NOT NULL,
    id character varying(32) NOT NULL,
    owner character varying(64) NOT NULL,
    secret character varying(64) NOT NULL,
    name text NOT NULL,
    target text NOT NULL,
    status character varying(16) NOT NULL,
    progress double precision NOT NULL,
    attempts integer NOT NULL,
    token character varying(32),
    held_until bigint NOT NULL,
    expires_at bigint,
    size bigint NOT NULL,
    outcome json
);
CREATE SEQUENCE public.crossgaze_jobs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.crossgaze_jobs_number_seq OWNED BY public.crossgaze_jobs.number;
CREATE TABLE public.crossgaze_schema (
    version integer NOT NULL,
    salt character varying(32) NOT NULL
);
ALTER TABLE ONLY public.crossgaze_jobs ALTER COLUMN number SET DEFAULT nextval('public.crossgaze_jobs_number_seq'::regclass);
INSERT INTO public.crossgaze_dictionaries VALUES ('ad560970-774c-42aa-a510-9036c33db8aa', 'en', 'de', 2, 20, '{"cat": "Kater", "dog": "R\u00fcde"}');
INSERT INTO public.crossgaze_dictionaries VALUES ('ad560970-774c-42aa-a510-9036c33db8aa', 'en', 'fr', 1, 10, '{"cat": "matou"}');
INSERT INTO public.crossgaze_dictionaries VALUES ('2e8d6e4f-4060-4119-b167-fb0b781028e6', 'en', 'de', 1, 10, '{"saw": "S\u00e4ge"}');
INSERT INTO public.crossgaze_dictionaries VALUES ('fbcda1f3-7c45-461e-a344-c421b0f917d1', 'en', 'de', 1, 9, '{"door": "Tor"}');
INSERT INTO public.crossgaze_files VALUES ('467B182869C43FB9896824278E7619E6', 'null', '\x4772c3bcc39f20646963682e');
INSERT INTO public.crossgaze_files VALUES ('7B32F7FB75ACC687CCA79FFB6A095DD4', '{"source": "en", "target": "de", "glossary": {"cat": "Kater"}}', '\x5468652063617420736c656570732e');
INSERT INTO public.crossgaze_glossaries VALUES ('ad560970-774c-42aa-a510-9036c33db8aa', '70278b407e6399c13af1b3017070fd8bbb3ed7ec98be7b93c275a0a672240103', 'Pets 🐈', 1798754333);
INSERT INTO public.crossgaze_glossaries VALUES ('2e8d6e4f-4060-4119-b167-fb0b781028e6', '093230d3aa44868f91073c00ac80c904c6c7299d1ecf0ad2605e853b5783685a', 'Tools', 1798754333);
INSERT INTO public.crossgaze_glossaries VALUES ('fbcda1f3-7c45-461e-a344-c421b0f917d1', '3e750cc63eb870e275e22b23242dcb5eb77e8626084c04ac9e307000336aed47', 'Open', 1798754333);
INSERT INTO public.crossgaze_jobs VALUES (1, '467B182869C43FB9896824278E7619E6', '70278b407e6399c13af1b3017070fd8bbb3ed7ec98be7b93c275a0a672240103', '22ec662afbce127e64aaf88f5c2809033c6d239487b5075d8335e700f0d36a0a', 'done.txt', 'de', 'done', 1, 1, NULL, 0, 3375554333, 12, '{"format": null, "characters": 6, "source": "en", "warnings": [[1, "number_mismatch", "a number differs"]], "warning_count": 1}');
INSERT INTO public.crossgaze_jobs VALUES (2, '7B32F7FB75ACC687CCA79FFB6A095DD4', '70278b407e6399c13af1b3017070fd8bbb3ed7ec98be7b93c275a0a672240103', 'a3b1724893c9fbeaf6bb584b327901489d046605bd0b3fffd849695482ec4a59', 'queued.txt', 'de', 'queued', 0, 0, NULL, 0, NULL, 77, NULL);
INSERT INTO public.crossgaze_schema VALUES (1, 'e836764083d632f998895457ca22f12e');
SELECT pg_catalog.setval('public.crossgaze_jobs_number_seq', 2, true);
ALTER TABLE ONLY public.crossgaze_dictionaries
    ADD CONSTRAINT crossgaze_dictionaries_pkey PRIMARY KEY (glossary, source, target);
ALTER TABLE ONLY public.crossgaze_files
    ADD CONSTRAINT crossgaze_files_pkey PRIMARY KEY (job);
ALTER TABLE ONLY public.crossgaze_glossaries
    ADD CONSTRAINT crossgaze_glossaries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.crossgaze_jobs
    ADD CONSTRAINT crossgaze_jobs_id_key UNIQUE (id);
ALTER TABLE ONLY public.crossgaze_jobs
    ADD CONSTRAINT crossgaze_jobs_pkey PRIMARY KEY (number);
CREATE INDEX ix_crossgaze_glossaries_owner ON public.crossgaze_glossaries USING btree (owner);
CREATE INDEX ix_crossgaze_jobs_expires_at ON public.crossgaze_jobs USING btree (expires_at);
CREATE INDEX ix_crossgaze_jobs_owner ON public.crossgaze_jobs USING btree (owner);
CREATE INDEX ix_crossgaze_jobs_status ON public.crossgaze_jobs USING btree (status);
ALTER TABLE ONLY public.crossgaze_dictionaries
    ADD CONSTRAINT crossgaze_dictionaries_glossary_fkey FOREIGN KEY (glossary) REFERENCES public.crossgaze_glossaries(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.crossgaze_files
    ADD CONSTRAINT crossgaze_files_job_fkey FOREIGN KEY (job) REFERENCES public.crossgaze_jobs(id) ON DELETE CASCADE;
