// Takes the picture for the docs. usage: node screenshot.js FILE

import { launchBrowser, Project } from "./support.js";

const CART = `import { priceOf } from "./catalog";
import type { Cart, Item } from "./types";

export function subtotal(cart: Cart): number {
  return cart.items.reduce((sum, item) => sum + priceOf(item) * item.quantity, 0);
}

export function total(cart: Cart): number {
  const tax = subtotal(cart) * cart.region.taxRate;
  return subtotal(cart) + tax + cart.shipping;
}

export function add(cart: Cart, item: Item): Cart {
  return { ...cart, items: [...cart.items, item] };
}
`;
const DISCOUNTED = CART.replace(
  "total(cart: Cart): number {\n  const",
  "total(cart: Cart, code?: string): number {\n  const",
)
  .replace(
    "  const tax = subtotal(cart)",
    "  const net = subtotal(cart) - discount(cart, code);\n  const tax = net",
  )
  .replace("return subtotal(cart) + tax", "return net + tax");
const ROUNDED = DISCOUNTED.replace(
  "net * cart.region.taxRate",
  "Math.round(net * cart.region.taxRate)",
).replace("net + tax + cart.shipping", "net + tax + cart.shippingCents");
const MIGRATION = `CREATE TABLE orders (
  id       bigserial PRIMARY KEY,
  total    numeric(10, 2) NOT NULL
);
`;

function lines(count, word) {
  return Array.from({ length: count }, (_, i) => `// ${word} ${i}\n`).join("");
}

function makeHistory(project) {
  const codex = { session: "0197f3a2", agent: "codex" };
  const claude = { session: "5be1c9d4", agent: "claude" };
  project.write({
    "src/cart.ts": CART,
    "src/db/001_orders.sql": MIGRATION,
    "README.md": lines(20, "readme"),
  });
  project.turn("Find out why the checkout test is flaky", {}, codex);
  project.turn(
    "Wait for the payment mock before asserting",
    { "test/checkout.test.ts": lines(14, "test") },
    codex,
  );
  project.run("save", "All tests pass");
  project.turn(
    "Add discount codes to the cart",
    { "src/cart.ts": DISCOUNTED, "src/discount.ts": lines(41, "code") },
    claude,
  );
  project.write({ "README.md": lines(23, "readme"), ".env": "PAYMENTS=test\n" });
  project.turn("Show the discount on the receipt page", { "src/receipt.tsx": lines(27, "receipt") }, claude);
  project.turn("Cover expired codes with tests", { "test/discount.test.ts": lines(58, "expiry") }, claude);
  project.turn(
    "Store all prices in cents and remove what is no longer needed",
    {
      "src/cart.ts": ROUNDED,
      "src/db/001_orders.sql": null,
      "src/money.ts": "export type Cents = number;\n",
    },
    claude,
  );
}

const project = new Project("storefront");
const browser = await launchBrowser();
try {
  makeHistory(project);
  const page = await browser.newPage({ viewport: { width: 1240, height: 800 }, deviceScaleFactor: 1.5 });
  await page.goto(await project.serve());
  await page.locator("table").nth(1).waitFor();
  await page.getByText("used").waitFor();
  await page.screenshot({ path: process.argv[2] });
} finally {
  await browser.close();
  await project.stop();
  project.remove();
}
