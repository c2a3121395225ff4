// The packages come from the tools' folder, through NODE_PATH.
module.exports = [
  require("@eslint/js").configs.recommended,
  {
    files: ["**/*.js"],
    languageOptions: { globals: require("globals").browser },
    rules: { eqeqeq: "error", "no-shadow": "error" },
  },
];
