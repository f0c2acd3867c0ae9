/** Raise it with any change that alters the findings, unseen entries or figures that a recording gives. */
export const RULES_VERSION = 2;
