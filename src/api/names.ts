// The names in the registries below, for front ends to list in their help and their schemas.
export { DOCUMENT_TYPES } from "../content/documents/registry.js";
