// A stand-in for the Pons launchpad: the views, events and sums that traders meet.
pragma solidity ^0.8.24;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {PlainToken} from "./Plain.sol";

uint256 constant THRESHOLD = 4.2 ether;

contract Curve {
    uint256 private constant PHANTOM = 1.68 ether;
    uint256 public constant feeBps = 100;
    address private immutable launchpad = msg.sender;
    IERC20 public immutable token = new PlainToken("Curve Token", "CURVE");
    IERC20 private immutable quote;
    uint256 private immutable creatorBps;
    uint256 private immutable opensFully;
    uint256 public realQuoteReserve;
    uint256 private tokens = token.totalSupply();

    event CurveBuy(address indexed, address indexed, uint256, uint256, uint256, uint256);
    event CurveSell(address indexed, address indexed, uint256, uint256, uint256, uint256);

    constructor(address quote_, uint256 creatorBps_, uint256 snipeSeconds) {
        (quote, creatorBps, opensFully) = (IERC20(quote_), creatorBps_, block.timestamp + snipeSeconds);
    }

    function getReserves() external view returns (uint256, uint256) {
        return (PHANTOM + realQuoteReserve, tokens);
    }

    function sellableTokens() public view returns (uint256) {
        uint256 reserved = token.totalSupply() * PHANTOM / (PHANTOM + THRESHOLD);
        return tokens > reserved ? tokens - reserved : 0;
    }

    function currentSnipeTaxBps(address) public view returns (uint256) {
        return block.timestamp < opensFully ? 8_000 : 0;
    }

    function buy(uint256 spent, uint256, address to) external payable {
        require(sellableTokens() > 0, "complete");
        if (address(quote) == address(0)) require(msg.value == spent);
        else require(msg.value == 0 && quote.transferFrom(msg.sender, address(this), spent));
        uint256 fee = spent * (feeBps + currentSnipeTaxBps(to)) / 10_000;
        uint256 tax = spent * creatorBps / 10_000;
        realQuoteReserve += spent - fee - tax;
        uint256 bought = (spent - fee - tax) * tokens / (PHANTOM + realQuoteReserve);
        tokens -= bought;
        token.transfer(to, bought);
        emit CurveBuy(msg.sender, to, spent, bought, fee, tax);
    }

    function sell(uint256 sold, uint256, address to) external {
        require(sellableTokens() > 0, "complete");
        token.transferFrom(msg.sender, address(this), sold);
        tokens += sold;
        uint256 gross = sold * (PHANTOM + realQuoteReserve) / tokens;
        (uint256 fee, uint256 tax) = (gross * feeBps / 10_000, gross * creatorBps / 10_000);
        realQuoteReserve -= gross;
        pay(to, gross - fee - tax);
        emit CurveSell(msg.sender, to, sold, gross - fee - tax, fee, tax);
    }

    function close(address to) external {
        require(msg.sender == launchpad && sellableTokens() == 0);
        token.transfer(to, tokens);
        pay(to, realQuoteReserve);
        (tokens, realQuoteReserve) = (0, 0);
    }

    function pay(address to, uint256 amount) private {
        if (address(quote) == address(0)) payable(to).transfer(amount);
        else quote.transfer(to, amount);
    }
}

contract Launchpad {
    struct Launch {
        address token;
        Curve curve;
        address deployer;
        address feeRecipient;
        address quote;
        uint256 threshold;
        uint24 poolFee;
        int24 tickSpacing;
        uint16 creatorBps;
        bool buyback;
        uint8 phase;
        uint256[3] swept;
        bool exists;
    }

    mapping(address => Launch) private launches;

    event TokenLaunched(address indexed, address indexed, address indexed, address, uint256, uint256);

    function getLaunchedToken(address token) external view returns (Launch memory) {
        return launches[token];
    }

    function launch(address quote, uint16 creatorBps, uint256 snipeSeconds) external {
        Curve curve = new Curve(quote, creatorBps, snipeSeconds);
        Launch storage it = launches[address(curve.token())];
        (it.token, it.curve, it.deployer, it.quote) = (address(curve.token()), curve, msg.sender, quote);
        (it.threshold, it.tickSpacing, it.creatorBps, it.exists) = (THRESHOLD, 200, creatorBps, true);
        emit TokenLaunched(it.token, address(curve), msg.sender, quote, 0, THRESHOLD);
    }

    function graduate(address token) external {
        launches[token].phase = 2;
        launches[token].curve.close(msg.sender);
    }
}
